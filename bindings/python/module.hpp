// What the parts of the extension module share.
#pragma once

#include <nanobind/nanobind.h>

#include <starling/report.hpp>

namespace starling::python {

void bind_dense(nanobind::module_& module);
void bind_solvers(nanobind::module_& module);

/// The fields of the package's `Report` that every call has.
nanobind::dict fields_of(const Report& report, Status status = Status::success);

/// Python tries overloads in the order of their definition, so the commonest type comes first.
template <class Bind>
void for_each_scalar(Bind bind) {
  bind(double{});
  bind(float{});
  bind(std::complex<double>{});
  bind(std::complex<float>{});
}

}  // namespace starling::python
