#include "algorithms/box_order.hpp"

#include <algorithm>

namespace starling::algorithms {
namespace {

// With k outermost, neighbours in the order write different tiles and need not wait for each other.
void visit_all(Box from, Box to, Box origin, const std::function<void(Box)>& visit) {
  for (Index k = from.k; k < to.k; ++k) {
    for (Index j = from.j; j < to.j; ++j) {
      for (Index i = from.i; i < to.i; ++i) visit({origin.i + i, origin.j + j, k});
    }
  }
}

void grow(Box origin, Box block, Index resident_depth, const std::function<void(Box)>& visit) {
  Box box{1, 1, 0};
  while (box.i < block.i || box.j < block.j || box.k < block.k) {
    const bool taller = box.i < block.i && (box.i <= box.j || box.j == block.j);
    const bool wider = !taller && box.j < block.j;
    const bool shallow = box.k <= (taller ? box.i : box.j) && box.k < resident_depth;
    Box face;
    if (box.k < block.k && (shallow || !(taller || wider))) {
      face.k = box.k++;
    } else if (taller) {
      face.i = box.i++;
    } else {
      face.j = box.j++;
    }
    visit_all(face, box, origin, visit);
  }
}

}  // namespace

void visit_growing_box(Box all, Box resident, const std::function<void(Box)>& visit) {
  for (Index j = 0; j < all.j; j += std::min(resident.j, all.j)) {
    for (Index i = 0; i < all.i; i += std::min(resident.i, all.i)) {
      const Box block{std::min(resident.i, all.i - i), std::min(resident.j, all.j - j), all.k};
      grow({i, j}, block, resident.k, visit);
    }
  }
}

}  // namespace starling::algorithms
