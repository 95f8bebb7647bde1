#include <algorithm>
#include <memory>

#include "bindings/c/translate.hpp"

namespace sl = starling;

namespace {

static_assert(STARLING_COLUMNS == static_cast<int>(sl::SparseForm::columns) &&
              STARLING_HERMITIAN == static_cast<int>(sl::Symmetry::hermitian));

template <class Item>
std::span<const Item> array_at(const char* argument, const void* data, int64_t size) {
  if (size > 0 && data == nullptr) sl::c::refuse(argument, "is null");
  return {static_cast<const Item*>(data), static_cast<std::size_t>(size)};
}

/// Frees its copy of the vector unless that is released.
template <class Item>
auto copy_of(const std::vector<Item>& items) {
  std::unique_ptr<Item, decltype(&std::free)> copy(
      static_cast<Item*>(std::malloc(items.size() * sizeof(Item) + 1)), std::free);
  if (!copy) throw std::bad_alloc();
  std::ranges::uninitialized_copy(items, std::span(copy.get(), items.size()));
  return copy;
}

template <class T, class Integer>
sl::SparseData<T> assembled(const starling_entries& given) {
  const int64_t lines = given.form == STARLING_ROWS ? given.rows : given.columns;
  // `assemble` refuses a size that this has to clamp.
  const int64_t starts = std::clamp<int64_t>(lines, 0, INT32_MAX) + 1;
  return sl::assemble(
      static_cast<sl::SparseForm>(given.form), given.rows, given.columns,
      array_at<Integer>("first", given.first,
                        given.form == STARLING_TRIPLETS ? given.count : starts),
      array_at<Integer>("second", given.second, given.count),
      array_at<T>("values", given.values, given.count),
      {static_cast<sl::IndexBase>(given.base), static_cast<sl::Symmetry>(given.symmetry)});
}

}  // namespace

starling_status starling_assemble(const starling_entries* entries, starling_csr* a) {
  return sl::c::guarded([&] {
    const starling_entries& given = sl::c::required("entries", entries);
    starling_csr& result = sl::c::required("a", a);
    if (given.count < 0)
      sl::c::refuse("count",
                    "is negative, or the lengths of the Fortran arrays do not fit the form");
    if (given.index_bits != 32 && given.index_bits != 64)
      sl::c::refuse("index_bits", "must be 32 or 64");
    return sl::c::with_type("entries", given.type, [&]<class T>(T) {
      const sl::SparseData<T> data =
          given.index_bits == 32 ? assembled<T, int32_t>(given) : assembled<T, int64_t>(given);
      auto starts = copy_of(data.row_start);
      auto columns = copy_of(data.column_index);
      auto values = copy_of(data.values);
      result = {given.type,
                data.rows,
                data.columns,
                nullptr,
                starts.release(),
                columns.release(),
                values.release(),
                0,
                std::ssize(data.values),
                nullptr};
    });
  });
}

void starling_free_assembled(starling_csr* a) {
  if (a == nullptr) return;
  starling_unprepare(a);
  for (const void* array :
       std::initializer_list<const void*>{a->row_start_64, a->column_index, a->values})
    std::free(const_cast<void*>(array));
  *a = {};
}
