// A library whose constructor calls back into the program that loads it.
extern "C" void on_loading_plugin();

namespace {

[[gnu::constructor]] void load() { on_loading_plugin(); }

}  // namespace
