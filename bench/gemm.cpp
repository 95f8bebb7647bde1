// C += A·B for random square matrices, and one pass of a projection with tall ones.
#include <limits>
#include <map>
#include <numeric>

#include "bench/products.hpp"
#include "bench/race.hpp"
#include "bench/threaded_blas.hpp"

#if STARLING_CUDA
#include "bench/vendor.hpp"
#endif

namespace starling::bench {
namespace {

/// For A and x that hold pairs of reals.
template <class T>
std::vector<double> complex_times(const Buffer<T>& a, const std::vector<double>& x) {
  std::array<std::vector<double>, 2> parts;
  for (std::size_t i = 0; i < x.size(); ++i) parts.at(i % 2).push_back(x[i]);
  std::vector<double> y = times(a, parts[0]);
  const std::vector<double> turned = times(a, parts[1]);
  for (std::size_t i = 0; i < y.size(); ++i) y[i] += i % 2 == 0 ? -turned[i + 1] : turned[i - 1];
  return y;
}

/// Each run must add op(A)·(B·v) to C·v, in every step.
template <class T>
class ProductCheck {
 public:
  explicit ProductCheck(const Products<T>& job) : job_(job) {
    const auto probe = Buffer<double>::random(Where::pageable, job.steps.front().n, 0);
    v_.assign(probe.data(), probe.data() + probe.size());
    for (const Product& step : job.steps) {
      const Buffer<T>& a = job.arrays[step.a];
      const auto bv = gain_.contains(step.b) ? gain_[step.b] : times(job.arrays[step.b], v_);
      gain_[step.c] = step.is_complex     ? complex_times(a, bv)
                      : step.transposes_a ? transpose_times(a, bv)
                                          : times(a, bv);
      if (step.adds) before_[step.c] = times(job.arrays[step.c], v_);
    }
  }

  /// Spoils what a run overwrites, so that no run passes on the result of the one before.
  void reset() const {
    for (const Product& step : job_.steps) {
      const Buffer<T>& c = job_.arrays[step.c];
      if (!step.adds) c.assign(Buffer<T>::random(Where::pageable, c.size(), 0));
    }
  }

  double error() {
    double sum = 0;
    for (const Product& step : job_.steps) {
      std::vector<double> expected = gain_[step.c];
      if (step.adds) {
        const std::vector<double>& before = before_[step.c];
        for (std::size_t i = 0; i < before.size(); ++i) expected[i] += before[i];
      }
      before_[step.c] = times(job_.arrays[step.c], v_);
      sum += distance(before_[step.c], expected);
    }
    return sum;
  }

 private:
  Products<T> job_;
  std::vector<double> v_;
  std::map<std::size_t, std::vector<double>> gain_;    // By the array that is written.
  std::map<std::size_t, std::vector<double>> before_;  // Its product with v after the last run.
};

template <class T>
Referee referee_for(const Products<T>& job, const Setting& setting) {
  const auto check = std::make_shared<ProductCheck<T>>(job);
  int depth = 0;
  for (const Product& step : job.steps) depth = std::max(depth, step.k);
  return {[check] { check->reset(); }, [check] { return check->error(); },
          20 * std::sqrt(depth) * std::numeric_limits<T>::epsilon(), setting.repeat};
}

template <class T>
std::vector<Report> by_starling(const Products<T>& job, const GemmOptions& options) {
  std::vector<Report> reports;
  reports.reserve(job.steps.size());
  for (const Product& step : job.steps) {
    const auto multiply = [&]<class Entry>(Entry one) {
      const auto matrix = [&](std::size_t array, Index rows, Index columns) {
        return view(reinterpret_cast<Entry*>(job.data(array)), rows, columns);
      };
      const Operand<Entry> a(matrix(step.a, step.rows_of_a(), step.columns_of_a()),
                             step.transposes_a ? Operation::transpose : Operation::none);
      return gemm(one, a, matrix(step.b, step.k, step.n), step.adds ? one : Entry{0},
                  matrix(step.c, step.m, step.n), options);
    };
    reports.push_back(step.is_complex ? multiply(std::complex<T>{1}) : multiply(T{1}));
  }
  return reports;
}

template <class T>
void by_openblas(const ThreadedBlas& blas, const Products<T>& job) {
  for (const Product& step : job.steps) {
    blas.gemm<T>(step.transposes_a, step.m, step.n, step.k, job.data(step.a), job.data(step.b),
                 step.adds ? 1 : 0, job.data(step.c));
  }
}

/// Each peer, with its GPU memory, is gone before the next is made.
template <class T>
Race race_products(Race race, const Products<T>& job, const Setting& setting) {
  for (const Product& step : job.steps)
    race.flops += (step.is_complex ? 8.0 : 2.0) * step.m * step.n * step.k;
  const Referee referee = referee_for(job, setting);
  const auto starling = [&](Placement placement) {
    return by_starling(job, {.tile = setting.tile, .placement = placement});
  };
  if (!enter_starling(race, referee, setting, starling)) return race;

  const bool is_real = !job.steps.front().is_complex;
  if (const auto blas = ThreadedBlas::for_race(setting); blas && is_real) {
    blas->enter(race, referee, setting, [&] { by_openblas(*blas, job); });
  }
#if STARLING_CUDA
  if (!setting.has_gpu) return race;
  const bool on_host = setting.where != Where::device;
  if (const char* name = "copy + cuBLAS + copy"; on_host && setting.wants(name)) {
    race.enter(referee.time({name, cublas(job)}), setting);
  }
  if (const char* name = "cuBLASXt, best block"; on_host && is_real && setting.wants(name)) {
    race.enter(referee.time_best(cublas_xt(name, job, Registering::no)), setting);
  }
  if (const char* name = "cuBLASXt, registered, block";
      setting.where == Where::pageable && is_real && setting.wants(name)) {
    race.enter(referee.time_best(cublas_xt(name, job, Registering::yes)), setting);
  }
  if (const char* name = "cuBLAS, resident"; setting.wants(name)) {
    const Products<T> resident = job.in(Where::device);
    race.enter(referee_for(resident, setting).time({name, cublas(resident)}), setting);
  }
#endif
  return race;
}

/// Random arrays of these sizes. They are given as reals, since they may be too large for integers.
template <class T>
std::vector<Buffer<T>> random_arrays(const Setting& setting, const std::vector<double>& sizes) {
  check_fits(std::accumulate(sizes.begin(), sizes.end(), 0.0) * sizeof(T));
  if (setting.n > std::numeric_limits<int>::max()) {
    throw ArgumentError("--n: the peers take no size above 2147483647");
  }
  std::vector<Buffer<T>> arrays;
  arrays.reserve(sizes.size());
  for (const double size : sizes) {
    arrays.push_back(Buffer<T>::random(setting.where, static_cast<Index>(size), 1 + arrays.size()));
  }
  return arrays;
}

}  // namespace

template <class T>
Race race_gemm(const Setting& setting) {
  enum { a, b, c };
  const auto n = static_cast<int>(setting.n);
  const double square = std::pow(static_cast<double>(setting.n), 2);
  return race_products<T>(
      {.title = title("GEMM", setting, sizeof(T))},
      {random_arrays<T>(setting, {square, square, square}), {Product{a, b, c, n, n, n}}}, setting);
}

template <class T>
Race race_complex_gemm(const Setting& setting) {
  enum { a, b, c };
  const auto n = static_cast<int>(setting.n);
  const double reals = 2 * std::pow(static_cast<double>(setting.n), 2);
  return race_products<T>(
      {.title = title("Complex GEMM", setting, sizeof(T))},
      {random_arrays<T>(setting, {reals, reals, reals}),
       {Product{.a = a, .b = b, .c = c, .m = n, .n = n, .k = n, .is_complex = true}}},
      setting);
}

// A·D times D⁻¹·B, where D spans 2⁶⁰. No emulated product can be certified, and finding that out
// takes every step of the certificate.
template <class T>
Race race_graded_gemm(const Setting& setting) {
  enum { a, b, c };
  const auto n = static_cast<int>(setting.n);
  const double square = std::pow(static_cast<double>(setting.n), 2);
  const Products<T> job{random_arrays<T>(setting, {square, square, square}),
                        {Product{a, b, c, n, n, n}}};
  for (const int factor : {a, b}) {
    const Buffer<T> entries = job.arrays[factor].on_host();
    in_parallel(entries.size(), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const auto exponent = static_cast<int>((factor == a ? i / n : i % n) % 61 - 30);
        entries.data()[i] = std::ldexp(entries.data()[i], factor == a ? exponent : -exponent);
      }
    });
    job.arrays[factor].assign(entries);
  }
  return race_products<T>({.title = title("Graded GEMM", setting, sizeof(T))}, job, setting);
}

template <class T>
Race race_projection(const Setting& setting) {
  enum { p, y, v, x };
  constexpr int width = 128;
  const auto n = static_cast<int>(setting.n);
  const double tall = static_cast<double>(setting.n) * width;
  const Product project{
      .a = p, .b = y, .c = x, .m = width, .n = width, .k = n, .transposes_a = true, .adds = false};
  const Product expand{.a = p, .b = x, .c = v, .m = n, .n = width, .k = width};
  return race_products<T>(
      {.title = title("Projection of n x 128", setting, sizeof(T)), .unit = "pass"},
      {random_arrays<T>(setting, {tall, tall, tall, width * width}), {project, expand}}, setting);
}

template decltype(race_gemm<float>) race_gemm<float>;
template decltype(race_gemm<double>) race_gemm<double>;
template decltype(race_complex_gemm<float>) race_complex_gemm<float>;
template decltype(race_complex_gemm<double>) race_complex_gemm<double>;
template decltype(race_graded_gemm<float>) race_graded_gemm<float>;
template decltype(race_graded_gemm<double>) race_graded_gemm<double>;
template decltype(race_projection<float>) race_projection<float>;
template decltype(race_projection<double>) race_projection<double>;

}  // namespace starling::bench
