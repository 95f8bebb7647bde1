// A tile's share of a norm. On each processor, the tile's shape alone decides the order of a sum.
#pragma once

#include "codelets/elementwise/tallies.hpp"

namespace starling::codelets {

/// One tally of all entries.
template <Scalar T, class Tally>
struct TallyEntries {
  static constexpr Kernel kernel{Tally::name, precision_of<T>};

  static Cost cost(View<const T> a, View<Tally> /*tally*/) { return {0, bytes_of(a)}; }
  static void cpu(Cpu& cpu, View<const T> a, View<Tally> tally);
  static void cuda(Cuda& cuda, View<const T> a, View<Tally> tally);
};

template <Scalar T, class Tally>
void tally_entries(Submitter& graph, const Hints& hints, const Tile<T>& a,
                   const Tile<Tally>& tally) {
  graph.submit<TallyEntries<T, Tally>>(hints, read(a), write(tally));
}

enum class Lines { columns, rows };

/// The sum of moduli in each line. If `sums` has one entry, that gets the largest of them.
template <Scalar T>
struct SumLines {
  static constexpr Kernel kernel{"sum_lines", precision_of<T>};

  static Cost cost(Lines /*lines*/, View<const T> a, View<double> sums) {
    return {0, bytes_of(a) + bytes_of(sums)};
  }
  static void cpu(Cpu& cpu, Lines lines, View<const T> a, View<double> sums);
  static void cuda(Cuda& cuda, Lines lines, View<const T> a, View<double> sums);
};

template <Scalar T>
void sum_lines(Submitter& graph, const Hints& hints, Lines lines, const Tile<T>& a,
               const Tile<double>& sums) {
  graph.submit<SumLines<T>>(hints, lines, read(a), write(sums));
}

}  // namespace starling::codelets
