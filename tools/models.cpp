// `starling models`: what the performance models hold, and their export and import.
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "tools/commands.hpp"
#include "tools/model_summary.hpp"

namespace starling::tools {
namespace {

std::string shell_word(const std::string& text) {
  if (text.find_first_of(" \t\n'\"\\$`&|;<>()*?[]{}!#~") == std::string::npos) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

// Our StarPU has it beside its library, and an installed one on the PATH.
std::string starpu_display_tool() {
  const char* const name = "starpu_perfmodel_display";
  Dl_info library{};
  if (dladdr(dlsym(RTLD_DEFAULT, "starpu_init"), &library) == 0) return name;
  std::error_code absent;
  const auto tool =
      canonical(std::filesystem::path(library.dli_fname).replace_filename(name), absent);
  return absent ? name : tool.string();
}

void add_starpu_command(Summary& summary, const std::filesystem::path& folder) {
  std::error_code ignored;
  const bool present = is_directory(folder, ignored);
  summary.set("starpu_folder", present ? Json(folder.string()) : Json());
  if (!present) return;
  summary.line("in StarPU's tool",
               fmt::format("STARPU_PERF_MODEL_DIR={} {} -s starling_d_gemm",
                           shell_word(folder.string()), shell_word(starpu_display_tool())));
}

std::string in_billions(double rate) {
  if (rate <= 0) return "-";
  return fmt::format("{:.{}f}", 1e-9 * rate, rate >= 1e11 ? 0 : rate >= 1e9 ? 1 : 3);
}

std::string cells(std::string_view flops, std::string_view bytes, std::string_view samples,
                  std::string_view error) {
  return fmt::format("{:>11}{:>8}{:>9}{:>7}", flops, bytes, samples, error);
}

std::string cells_of(const ModelInfo& model) {
  return cells(in_billions(model.flops_per_second), in_billions(model.bytes_per_second),
               std::to_string(model.samples),
               has_error(model) ? fmt::format("{:.1f}%", 100 * model.error) : "-");
}

// A row for each name, with those of `workers` side by side that have any measurements.
void add_table(Summary& summary, const std::vector<ModelInfo>& models, std::string_view heading,
               std::vector<std::string> workers) {
  std::erase_if(workers, [&](const std::string& worker) {
    return std::none_of(models.begin(), models.end(),
                        [&](const ModelInfo& model) { return model.worker == worker; });
  });
  if (workers.empty()) return;

  std::map<std::string, std::vector<std::string>> rows;
  std::string titles;
  std::string units;
  for (std::size_t column = 0; column < workers.size(); ++column) {
    const std::string& worker = workers[column];
    titles += fmt::format("    {:-^31}", worker == "cpu" ? " one CPU core " : ' ' + worker + ' ');
    units += cells("GFLOP/s", "GB/s", "samples", "error");
    for (const ModelInfo& model : models) {
      if (model.worker != worker) continue;
      rows[model.name].resize(workers.size(), cells("-", "-", "0", "-"));
      rows[model.name][column] = cells_of(model);
    }
  }
  summary.blank_line();
  summary.line("", titles);
  summary.line(heading, units);
  for (const auto& [name, row] : rows) {
    std::string text;
    for (const std::string& part : row) text += part;
    summary.line(name, text);
  }
}

void add_models(Summary& summary, std::vector<ModelInfo> models) {
  std::erase_if(models, [](const ModelInfo& model) { return model.samples == 0; });
  Json list = Json::array();
  for (const ModelInfo& model : models) {
    list.push_back({{"name", model.name},
                    {"worker", model.worker},
                    {"samples", model.samples},
                    {"flops_per_second", model.flops_per_second},
                    {"bytes_per_second", model.bytes_per_second},
                    {"error", has_error(model) ? Json(model.error) : Json()}});
  }
  summary.set("models", std::move(list));
  if (models.empty()) summary.line("models", "nothing is measured yet; only priors are in use");
  add_table(summary, models, "codelet", {"cpu", "cuda"});
  add_table(summary, models, "transfer", {"bus"});
}

}  // namespace

int run_models(const ModelsArguments& arguments, const SharedFlags& flags) {
  Summary summary;
  if (arguments.import_from) {
    const Index taken = import_models(*arguments.import_from);
    summary.set("imported", *arguments.import_from);
    summary.set("imported_models", taken);
    const char* why = taken > 0 ? "" : ", which has none for this machine's OpenBLAS or a GPU";
    summary.line("imported",
                 fmt::format("{} models from {}{}", taken, *arguments.import_from, why));
  }
  if (arguments.export_to) {
    export_models(*arguments.export_to);
    summary.set("exported", *arguments.export_to);
    summary.line("exported to", *arguments.export_to);
  }
  const ModelsInfo info = models_info();
  add_overview(summary, info);
  add_starpu_command(summary, info.starpu_folder);
  add_models(summary, info.models);
  summary.print(flags.json);
  return exit_done;
}

}  // namespace starling::tools
