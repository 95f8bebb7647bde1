// `starling._core`: the library's calls on arrays that have the right type and layout already. The
// package's Python code converts the arguments, allocates the results and raises numerical
// failures.
#include "bindings/python/module.hpp"

#include <nanobind/stl/filesystem.h>

#include <starling/runtime.hpp>
#include <starling/trace.hpp>

#include "bindings/python/gil.hpp"

namespace starling::python {

nanobind::dict fields_of(const Report& report, Status status) {
  const Work cpu = report.cpu();
  const Work gpu = report.cuda();
  nanobind::dict fields;
  fields["status"] = to_string(status);
  fields["seconds"] = report.seconds();
  fields["mode"] = to_string(report.mode());
  fields["cpu_flops"] = cpu.flops;
  fields["gpu_flops"] = gpu.flops;
  fields["emulated_flops"] = report.emulated_flops();
  fields["bytes_to_gpu"] = report.bytes_to_gpu();
  fields["bytes_from_gpu"] = report.bytes_from_gpu();
  return fields;
}

namespace {

void translate_exception(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const ArgumentError& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  }
}

}  // namespace
}  // namespace starling::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's signature
NB_MODULE(_core, module) {
  using namespace starling;
  using Released = nanobind::call_guard<python::ReleasedGil>;
  nanobind::register_exception_translator(python::translate_exception);
  // A daemon thread that is still in a call at exit holds its arguments.
  nanobind::set_leak_warnings(false);
  module.attr("version") = version();
  nanobind::class_<Trace>(module, "Trace")
      .def(nanobind::init<>(), Released())
      .def("save", &Trace::save, Released());
  python::bind_dense(module);
  python::bind_solvers(module);
}
