// Turns LAPACK's pivots of a factored panel into `Pivot`s. Null pivots stand for no exchanges.
#pragma once

#include "codelets/codelet.hpp"
#include "codelets/pivot.hpp"

namespace starling::codelets {

/// `one_based` is followed by room for as many numbers as the panel has rows.
template <Scalar T>
void record_pivots(View<T> panel, int* one_based, View<Pivot> pivots);

template <Scalar T>
void record_pivots(Cuda& cuda, View<T> panel, const std::int64_t* one_based, View<Pivot> pivots);

}  // namespace starling::codelets
