// Queues the kernels of an emulated product. The GPU reaches the verdict, and the kernels that it
// does not ask for return at once, so the GPU never waits for the host while the certificate holds.
// cuBLAS cannot be queued that way: even with an α of zero on the GPU, it takes its full time. So
// the queueing thread watches for the verdict once all else is queued.
#include "codelets/emulation/product.hpp"
#include "codelets/emulation/rebuild.cuh"
#include "codelets/emulation/split.cuh"
#include "codelets/support/blocks.hpp"
#include "codelets/support/cublas.hpp"

namespace starling::codelets {
namespace emulation {
namespace {

__global__ void decide(Verdict* verdict, Index depth, double flops,
                       runtime::EmulationTally* tally) {
  verdict->choice = verdict->certificate.choice(depth);
  if (verdict->choice != no_choice) tally->flops += flops;
}

template <Scalar T>
Splitters splitters_of(Factor factor) {
  Splitters splitters{fewest_moduli<T>};
  for (int choice = 0; choice < choices; ++choice)
    splitters.by_choice[choice] = splitters_for(factor, fewest_moduli<T> + choice);
  return splitters;
}

/// A block of op(A), and so on for B and C.
template <class T>
View<T> block_of(View<T> a, Operation operation, Index i, Index j, Index rows, Index columns) {
  return operation == Operation::none ? a.block(i, j, rows, columns) : a.block(j, i, columns, rows);
}

template <Scalar T>
Index depth_of(const BlockProduct<T>& product) {
  return product.op_a == Operation::none ? product.a.columns : product.a.rows;
}

template <Scalar T>
double flops_of(const BlockProduct<T>& product) {
  const View<T> c = side_by_side<T>(product.c);
  return flops_per_product<T> * real_of(c.rows) * real_of(c.columns) * real_of(depth_of(product)) /
         (product.triangle ? 2 : 1);
}

template <Scalar T>
void multiply_natively(Cuda& cuda, const BlockProduct<T>& product) {
  cuda.emulation_tally()->fell_back = true;
  if (product.triangle) {
    return Cublas<T>::herk(cuda, *product.triangle, product.op_a, std::real(product.alpha),
                           product.a, std::real(product.beta), product.c[0]);
  }
  cuda.side_by_side(std::ssize(product.c), [&](Index i) {
    Cublas<T>::gemm(cuda, product.op_a, product.op_b, product.alpha, product.a, product.b[i],
                    product.beta, product.c[i]);
  });
}

/// A product that is no taller and no deeper than the blocking, under one certificate.
template <Scalar T>
class Piece {
 public:
  static constexpr int most_planes = parts_of<T> * (fewest_moduli<T> + choices - 1);

  Piece(Cuda& cuda, const BlockProduct<T>& product, Blocking blocking, Blocking::Layout at,
        std::byte* room)
      : cuda_(cuda), product_(product), strip_(blocking.strip), at_(at), room_(room) {}

  /// False if the certificate fails. C is then unchanged.
  [[nodiscard]] bool queue() {
    runtime::EmulationTally* const tally = cuda_.emulation_tally();
    const double before = tally->flops;
    check(cudaMemsetAsync(verdict(), 0, sizeof(Verdict), cuda_.stream()));
    scale();
    multiply(false);
    decide<<<1, 1, 0, cuda_.stream()>>>(verdict(), depth_, flops_of(product_), tally);
    cuda_.mark();
    multiply(true);
    cuda_.wait_for_mark();
    return tally->flops > before;
  }

 private:
  using D = Device<T>;

  /// A's vectors are numbered first, and then those of B's blocks.
  void scale() {
    Index count = 0;
    const auto measure = [&](const Vectors<D>& vectors) {
      const dim3 grid(narrow(divide_up(vectors.count, block_vectors)), norm_slices);
      measure_vectors<<<grid, block_threads, 0, cuda_.stream()>>>(vectors, norms(count));
      count += vectors.count;
    };
    measure(vectors_of(product_.a, left));
    for (const View<const T>& b : product_.b) measure(vectors_of(b, right));
    for (const Factor factor : {left, right}) {
      const Index first = factor == left ? 0 : rows_;
      const Index size = factor == left ? rows_ : count - rows_;
      scale_vectors<<<narrow(divide_up(size, block_threads)), block_threads, 0, cuda_.stream()>>>(
          Scaler::of<T>(depth_), size, norms(first), scales(first),
          &verdict()->certificate.demands[factor]);
    }
  }

  /// The magnitudes, or the residues.
  void multiply(bool residues) {
    PlaneProducts job{.a = split(product_.a, left, 0, residues),
                      .verdict = verdict(),
                      .depth = depth_,
                      .fewest_moduli = fewest_moduli<T>,
                      .parts = parts_of<T>};
    std::ranges::transform(moduli, job.moduli.begin(), Modulus::of);
    Band band;
    if (product_.triangle) (product_.triangle == Triangle::lower ? band.least : band.most) = 0;
    Index first_vector = rows_;
    for (std::size_t block = 0; block < product_.c.size(); ++block) {
      const View<T>& c = product_.c[block];
      for (Index j = 0; j < c.columns; j += strip_) {
        const Index width = std::min(strip_, c.columns - j);
        job.b = split(block_of(product_.b[block], product_.op_b, 0, j, depth_, width), right,
                      first_vector + j, residues);
        job.c = {residues ? reinterpret_cast<unsigned*>(room_ + at_.c_planes) : nullptr,
                 8 * job.a.vector_tiles, 16 * job.b.vector_tiles};
        job.band = band.from(0, j);
        multiply_planes_(cuda_, job);
        if (!residues) continue;
        launch<rebuild<T>>(Index{warp_threads} * job.c.fragments_down * job.c.fragments_across,
                           Rebuilding<D>{job.c, scales(0), scales(first_vector + j),
                                         on_device(c.block(0, j, rows_, width)), job.band,
                                         on_device(product_.alpha), on_device(product_.beta)},
                           verdict());
      }
      first_vector += c.columns;
    }
  }

  FactorPlanes split(View<const T> matrix, Factor factor, Index first_vector, bool residues) {
    static const std::array splitters{splitters_of<T>(left), splitters_of<T>(right)};
    const Vectors<D> vectors = vectors_of(matrix, factor);
    const FactorPlanes planes{
        reinterpret_cast<std::uint8_t*>(room_ + (factor == left ? at_.a_planes : at_.b_planes)),
        narrow(round_up(vectors.count, vector_granule) / FactorPlanes::side),
        narrow(divide_up(depth_, FactorPlanes::side))};
    const Index chunks = Index{planes.vector_tiles} * planes.depth_tiles *
                         (FactorPlanes::tile_bytes / chunk_entries);
    if (residues) {
      launch<split_residues<D>>(chunks, vectors, scales(first_vector), planes, verdict(),
                                splitters[factor]);
    } else {
      launch<split_magnitudes<D>>(chunks, vectors, scales(first_vector), planes, verdict());
    }
    return planes;
  }

  /// Enough thread blocks that each ends soon, for the urgent lane's sake, and few enough that
  /// they cost little when they have nothing to do.
  template <auto Function, class... Arguments>
  void launch(Index items, const Arguments&... arguments) {
    const Index blocks =
        std::min<Index>(divide_up(items, block_threads), 64 * cuda_.multiprocessors());
    Function<<<narrow(blocks), block_threads, 0, cuda_.stream()>>>(arguments...);
    check(cudaGetLastError());
  }

  Vectors<D> vectors_of(View<const T> matrix, Factor factor) const {
    const Operation operation = factor == left ? product_.op_a : product_.op_b;
    const bool are_rows = (operation == Operation::none) == (factor == left);
    return {on_device(matrix).data,
            are_rows ? matrix.rows : matrix.columns,
            depth_,
            matrix.ld,
            are_rows,
            operation == Operation::adjoint};
  }

  Verdict* verdict() const { return reinterpret_cast<Verdict*>(room_); }
  Scale* scales(Index first) const { return reinterpret_cast<Scale*>(room_ + at_.scales) + first; }
  Norms* norms(Index first) const {
    return reinterpret_cast<Norms*>(room_ + at_.norms) + first * norm_slices;
  }

  Cuda& cuda_;
  const BlockProduct<T>& product_;
  Index strip_;
  Blocking::Layout at_;
  std::byte* room_;
  Index rows_ = product_.c.front().rows;
  Index depth_ = depth_of(product_);
  decltype(&multiply_by_warps) multiply_planes_ =
      can_multiply_by_warpgroups() ? multiply_by_warpgroups : multiply_by_warps;
};

}  // namespace
}  // namespace emulation

template <Scalar T>
void emulate(Cuda& cuda, const BlockProduct<T>& product) {
  using namespace emulation;
  const View<T> c = side_by_side<T>(product.c);
  const Index depth = depth_of(product);
  if (c.rows == 0 || c.columns == 0 || depth == 0 || !can_multiply_by_warps())
    return multiply_natively(cuda, product);
  const Index widest = std::ranges::max(product.c, {}, &View<T>::columns).columns;
  // cuBLAS could not take over just some of a triangle's rows.
  const auto blocking = Blocking::within(cuda.spare_bytes(), c.rows, c.columns, depth, widest,
                                         Piece<T>::most_planes, product.triangle.has_value());
  if (!blocking) return multiply_natively(cuda, product);
  const Blocking::Layout at = blocking->layout(c.columns, Piece<T>::most_planes);
  std::byte* const room = cuda.spare_workspace(at.end);
  if (room == nullptr) return multiply_natively(cuda, product);

  for (Index i = 0; i < c.rows; i += blocking->rows) {
    for (Index p = 0; p < depth; p += blocking->depth) {
      const Index rows = std::min(blocking->rows, c.rows - i);
      const Index length = std::min(blocking->depth, depth - p);
      BlockProduct<T> piece = product;
      piece.a = block_of(product.a, product.op_a, i, p, rows, length);
      piece.c = rows_of<T>(product.c, i, rows);
      for (std::size_t j = 0; j < piece.b.size(); ++j)
        piece.b[j] = block_of(piece.b[j], product.op_b, p, 0, length, piece.c[j].columns);
      if (p > 0) piece.beta = T{1};
      if (!Piece<T>(cuda, piece, *blocking, at, room).queue()) multiply_natively(cuda, piece);
    }
  }
}

STARLING_INSTANTIATE_FUNCTION(emulate)

}  // namespace starling::codelets
