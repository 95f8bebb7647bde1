// The structs, for languages that can call functions but cannot read the header.
#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "bindings/c/translate.hpp"

namespace sl = starling;

namespace {

struct Member {
  std::string_view name;
  int64_t starling_options::*whole = nullptr;
  double starling_options::*real = nullptr;
};

#define WHOLE(name) \
  Member { #name, &starling_options::name }
#define REAL(name) \
  Member { #name, nullptr, &starling_options::name }
constexpr std::array members{WHOLE(tile),           WHOLE(placement),      REAL(cpu_share),
                             WHOLE(reproducible),   WHOLE(mode),           WHOLE(no_pivoting),
                             WHOLE(keep_on_gpu),    REAL(tolerance),       REAL(absolute_tolerance),
                             WHOLE(max_iterations), WHOLE(preconditioner), WHOLE(first_guess),
                             WHOLE(method),         WHOLE(arithmetic),     WHOLE(restart),
                             REAL(rank_tolerance)};
#undef WHOLE
#undef REAL

}  // namespace

starling_matrix starling_make_view(int64_t type, const void* data, int64_t rows, int64_t columns,
                                   int64_t ld) {
  return starling_view(type, data, rows, columns, ld);
}

starling_csr starling_make_csr(int64_t type, int64_t rows, int64_t columns,
                               const int32_t* row_start, const int32_t* column_index,
                               const void* values, int64_t entries) {
  return {type, rows, columns, row_start, nullptr, column_index, values, 0, entries, nullptr};
}

starling_options* starling_new_options() {
  return new (std::nothrow) starling_options{.size = sizeof(starling_options)};
}

starling_status starling_set_option(starling_options* options, const char* name, double value) {
  return sl::c::guarded([&] {
    starling_options& target = sl::c::required("options", options);
    const std::string wanted = &sl::c::required("name", name);
    const auto* const member = std::ranges::find(members, wanted, &Member::name);
    if (member == members.end())
      sl::c::refuse("name", "is '" + wanted + "', which is no option that can be set by name");
    if (member->real != nullptr) {
      target.*member->real = value;
      if (wanted == "cpu_share") target.has_cpu_share = 1;
    } else if (value == std::trunc(value) && std::abs(value) < 0x1p63) {
      target.*member->whole = static_cast<int64_t>(value);
    } else {
      sl::c::refuse("value", "must be a whole number for " + wanted);
    }
  });
}

void starling_free_options(starling_options* options) { delete options; }
