#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <ctime>
#include <map>
#include <random>

#include <starling/io.hpp>

#include "tests/io/files.hpp"
#include "tests/io/reference_reader.hpp"

namespace starling::tests {
namespace {

using Complex = std::complex<double>;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string coordinate = "%%MatrixMarket matrix coordinate real general\n";
const std::string array = "%%MatrixMarket matrix array real general\n";

std::string banner(const std::string& words) { return "%%MatrixMarket matrix " + words + "\n"; }

// Reads both ways, and checks that the sparse form is sorted and is the same matrix.
template <Scalar T>
std::vector<T> read_both(const std::filesystem::path& path) {
  const DenseData<T> dense = read_dense<T>(path);
  const SparseData<T> sparse = read_sparse<T>(path);
  EXPECT_EQ(std::ssize(sparse.row_start), dense.rows + 1);
  EXPECT_EQ(std::ssize(sparse.values), sparse.row_start.back());
  std::vector<T> scattered(sparse.rows * sparse.columns);
  for (Index i = 0; i < sparse.rows; ++i) {
    for (Index k = sparse.row_start[i]; k < sparse.row_start[i + 1]; ++k) {
      EXPECT_TRUE(k == sparse.row_start[i] || sparse.column_index[k - 1] < sparse.column_index[k]);
      scattered[i + sparse.column_index[k] * sparse.rows] = sparse.values[k];
    }
  }
  EXPECT_EQ(scattered, dense.values) << path;
  return dense.values;
}

void expect_as_reference(const std::filesystem::path& path) {
  SCOPED_TRACE(path);
  const ReferenceMatrix expected = read_reference(path);
  const auto a = read_sparse<Complex>(path);
  ASSERT_EQ(std::pair(a.rows, a.columns), std::pair(expected.rows, expected.columns));
  ASSERT_EQ(a.values.size(), expected.entries.size());
  Index k = 0;
  for (const auto& [place, value] : expected.entries) {
    ASSERT_TRUE(a.row_start[place.first] <= k && k < a.row_start[place.first + 1]) << k;
    ASSERT_EQ(a.column_index[k], place.second);
    ASSERT_EQ(a.values[k++], value);
  }
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

class Read : public testing::Test {
 protected:
  template <Scalar T = double>
  std::vector<T> values(const std::string& text) {
    return read_both<T>(scratch.write("a.mtx", text));
  }

  template <Scalar T = double>
  std::string error(const std::string& text) {
    const auto path = scratch.write("a.mtx", text);
    EXPECT_THROW((void)read_dense<T>(path), FileError);
    try {
      (void)read_sparse<T>(path);
    } catch (const FileError& failure) {
      return failure.what();
    }
    return "no error";
  }

  std::string gzipped(const std::string& text) {
    gzFile file = gzopen((scratch / "packed").c_str(), "wb");
    EXPECT_EQ(gzputs(file, text.c_str()), std::ssize(text));
    EXPECT_EQ(gzclose(file), Z_OK);
    return contents(scratch / "packed");
  }

  Scratch scratch;
};

TEST_F(Read, GivesTheHeaderFirstAndTheEntriesOnce) {
  MatrixMarketReader reader(scratch.write("a.mtx", banner("array complex hermitian") + "2 2\n"));
  const MatrixMarketInfo& info = reader.info();
  EXPECT_THAT((std::vector{info.rows, info.columns, info.entries}), ElementsAre(2, 2, 3));
  EXPECT_TRUE(info.complex && !info.sparse && info.symmetry == Symmetry::hermitian);
  EXPECT_THROW((void)reader.read_dense<Complex>(), FileError);
  EXPECT_THROW((void)reader.read_dense<Complex>(), ArgumentError);
}

TEST_F(Read, SortsAndAddsUpDuplicates) {
  const std::string text = coordinate + "3 3 5\n3 3 1\n3 1 2\n1 2 0\n3 3 4\n3 2 8\n";
  const auto a = read_sparse<float>(scratch.write("a.mtx", text));
  EXPECT_THAT(a.row_start, ElementsAre(0, 1, 1, 4));
  EXPECT_THAT(a.column_index, ElementsAre(1, 0, 1, 2));
  EXPECT_THAT(a.values, ElementsAre(0, 2, 8, 5));
  EXPECT_EQ(a.view().values.size, 4);
}

TEST_F(Read, SortsRowsOfAnyLengthAndAddsInTheOrderOfTheFile) {
  std::mt19937 random(1);
  for (const std::uint32_t columns : {5U, 100U, 30'000U, 1'000'000U, 2'147'483'647U}) {
    for (const int length : {7, 48, 49, 700}) {
      std::string text = coordinate + "1 " + std::to_string(columns) + " ";
      text += std::to_string(length) + "\n";
      std::map<std::int32_t, float> sums;
      for (int k = 0; k < length; ++k) {
        const auto column = static_cast<std::int32_t>(columns - 1 - random() % columns);
        const auto value = static_cast<int>(random() % (1 << 24));  // Their sums round.
        text += "1 " + std::to_string(column + 1) + " " + std::to_string(value) + "\n";
        sums[column] += static_cast<float>(value);
      }
      const auto a = read_sparse<float>(scratch.write("a.mtx", text));
      ASSERT_EQ(a.values.size(), sums.size());
      std::size_t k = 0;
      for (const auto& [column, sum] : sums) {
        ASSERT_EQ(a.column_index[k], column);
        ASSERT_EQ(a.values[k++], sum);
      }
    }
  }
}

// A quadratic step would take a minute here.
TEST_F(Read, TakesOneHugeRowBackwardsAndOnBothSidesOfTheDiagonal) {
  constexpr int n = 400'000;
  std::string text = banner("coordinate pattern symmetric") + "400000 400000 400000\n";
  for (int j = n; j >= 1; --j) {
    text += j % 2 == 0 ? "1 " + std::to_string(j) + "\n" : std::to_string(j) + " 1\n";
  }
  const auto path = scratch.write("a.mtx", text);
  const std::clock_t start = std::clock();
  const auto a = read_sparse<double>(path);
  EXPECT_LT(std::clock() - start, 5 * CLOCKS_PER_SEC);
  ASSERT_EQ(a.row_start[1], n);
  EXPECT_EQ(a.row_start[n], 2 * n - 1);
  for (int j = 0; j < n; ++j) ASSERT_EQ(a.column_index[j], j);
}

TEST_F(Read, AddsUpAFileOfNothingButDuplicates) {
  std::string text = coordinate + "1 2 1000000\n";
  for (int k = 0; k < 500'000; ++k) text += "1 2 1\n1 1 2\n";
  const std::clock_t start = std::clock();
  EXPECT_THAT(values(text), ElementsAre(1e6, 5e5));
  EXPECT_LT(std::clock() - start, 10 * CLOCKS_PER_SEC);
}

TEST_F(Read, MatchesTheReferenceOnShuffledTriangles) {
  std::mt19937 random(1);
  for (const std::string symmetry : {"general", "symmetric", "skew-symmetric", "hermitian"}) {
    for (const int count : {127, 128, 129, 255, 256, 257, 1500}) {
      std::string text = banner("coordinate complex " + symmetry) + "60 60 ";
      text += std::to_string(count) + "\n";
      for (int k = 0; k < count; ++k) {
        auto i = 1 + random() % 60;
        auto j = 1 + random() % 60;
        if ((i < j) == ((i + j) % 2 == 0)) std::swap(i, j);  // One side for each pair.
        const auto real = i == j && symmetry == "skew-symmetric" ? 0 : random();
        text += std::to_string(i) + " " + std::to_string(j) + " " + std::to_string(real);
        text += i == j ? "e-3 0\n" : "e-3 0.1\n";
      }
      expect_as_reference(scratch.write("a.mtx", text));
      read_both<Complex>(scratch / "a.mtx");
    }
  }
}

TEST_F(Read, MirrorsATriangleAndCountsTheDiagonalOnce) {
  const std::string symmetric = banner("coordinate real symmetric");
  EXPECT_THAT(values(symmetric + "2 2 2\n1 1 1\n2 1 2\n"), ElementsAre(1, 2, 2, 0));
  EXPECT_THAT(values(symmetric + "2 2 2\n1 1 1\n1 2 2\n"), ElementsAre(1, 2, 2, 0));
  EXPECT_THAT(values(symmetric + "3 3 2\n2 1 1\n2 3 2\n"), ElementsAre(0, 1, 0, 1, 0, 2, 0, 2, 0));
  EXPECT_THAT(values(symmetric + "2 2 2\n2 1 1\n2 1 2\n"), ElementsAre(0, 3, 3, 0));
  EXPECT_THAT(values(banner("coordinate real skew-symmetric") + "2 2 1\n2 1 5\n"),
              ElementsAre(0, 5, -5, 0));
  EXPECT_THAT(values<Complex>(banner("array complex hermitian") + "2 2\n1 0\n2 3\n4 0\n"),
              ElementsAre(1.0, Complex(2, 3), Complex(2, -3), 4.0));
  EXPECT_THAT(values(banner("coordinate pattern symmetric") + "2 2 2\n2 1\n2 2\n"),
              ElementsAre(0, 1, 1, 1));
  EXPECT_THAT(values(banner("array real symmetric") + "2 2\n1\n2\n3\n"), ElementsAre(1, 2, 2, 3));
  EXPECT_THAT(values(banner("array real skew-symmetric") + "3 3\n1\n2\n3\n"),
              ElementsAre(0, 1, 2, -1, 0, 3, -2, -3, 0));
  EXPECT_THAT(values<Complex>(banner("coordinate complex hermitian") + "2 2 1\n2 1 1 2\n"),
              ElementsAre(0.0, Complex(1, 2), Complex(1, -2), 0.0));
  EXPECT_THAT(values<Complex>(banner("coordinate complex symmetric") + "2 2 1\n2 1 1 2\n"),
              ElementsAre(0.0, Complex(1, 2), Complex(1, 2), 0.0));
}

TEST_F(Read, TakesLooseLayouts) {
  for (const std::string& text : {
           coordinate + "\n% note\n\n2 1 2\n\n1 1 3\n% note\n2 1 4 % note\n\n",
           "\xEF\xBB\xBF" + coordinate + "+2\t1\t2\n\t+1 01 +3 \n2 1 4",
           std::string("%%MATRIXMARKET Matrix ARRAY Integer GENERAL\r\n2 1\r\n3\r\n4\r\n"),
           std::string("\r %MatrixMarket vector array real general\r2\r3\r4\r"),
           banner("array unsigned-integer general") + "2 1\n3\n4\n",
           coordinate + "2.0 1e0 2.\n1.000000000000000000e+00 1.0D+00 3\n0.2e1 +1.0 4\n",
           std::string("%%MatrixMarket vector coordinate double general\n2 2\n2 4\n1 3\n"),
       }) {
    EXPECT_THAT(values(text), ElementsAre(3, 4)) << text;
  }
}

TEST_F(Read, GivesEveryFormOfAFileTheMatrixOfTheCleanOne) {
  for (const std::string& clean : {
           coordinate + "2 3 2\n2 3 1000\n1 1 -4\n",
           banner("coordinate integer skew-symmetric") + "2 2 1\n2 1 1000\n",
           banner("coordinate complex hermitian") + "2 2 2\n2 1 1000 1000\n2 2 5 0\n",
           banner("coordinate pattern symmetric") + "2 2 2\n2 1\n1 1\n",
           array + "1 2\n1000\n1\n",
           banner("array complex symmetric") + "2 2\n1 1000\n1000 2\n3 4\n",
       }) {
    expect_as_reference(scratch.write("a.mtx", clean));
    const auto expected = values<Complex>(clean);
    std::string capitals = clean;
    for (char& c : capitals) c = static_cast<char>(std::toupper(c));
    for (const std::string& form : {
             replaced(clean, "\n", "\n\n \n"),
             replaced(clean, "\n", "\r\n"),
             replaced(clean, "\n", "\r"),
             replaced(clean, "\n", " \n% Zo\xC3\xAB, Zo\xEB\n"),
             replaced(clean, " ", "\t"),
             clean.substr(0, clean.size() - 1),
             "\xEF\xBB\xBF" + clean,
             capitals,
             replaced(clean, "MatrixMarket", "matrixmarket"),
             replaced(replaced(clean, " 1", " +1"), "\n1", "\n+1"),
             replaced(clean, "1000", "1.0D+03"),
             replaced(clean, "1000", "999." + std::string(37, '9')),
         }) {
      EXPECT_EQ(values<Complex>(form), expected) << form;
      EXPECT_EQ(values<Complex>(gzipped(form)), expected) << form;
    }
    EXPECT_EQ(values<Complex>(gzipped(clean.substr(0, 50)) + gzipped(clean.substr(50))), expected);
  }
}

TEST_F(Read, TakesAPipe) {
  const std::string text = array + "2 1\n3\n4\n";
  for (const std::string& bytes : {text, gzipped(text)}) {
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    ASSERT_EQ(write(ends[1], bytes.data(), bytes.size()), std::ssize(bytes));
    close(ends[1]);
    EXPECT_THAT(read_dense<double>("/dev/fd/" + std::to_string(ends[0])).values, ElementsAre(3, 4));
    close(ends[0]);
  }
}

TEST_F(Read, TakesIndicesOfEveryWidthAndNoOtherByteAmongTheirDigits) {
  const std::string head = banner("coordinate pattern general") + "1 2147483647 1\n1 ";
  for (std::size_t width = 1; width <= 10; ++width) {
    const std::string digits = std::string("1928374650").substr(0, width);
    for (std::size_t zeros = 0; zeros < 12; ++zeros) {
      const auto path = scratch.write("a.mtx", (head + std::string(zeros, '0')).append(digits));
      EXPECT_THAT(read_sparse<float>(path).column_index, ElementsAre(std::stoi(digits) - 1));
    }
    for (const char byte : {'/', ':', '\0', '\x7F', '\xB0', '\xB9', '\xFF'}) {
      const auto path = scratch.write("a.mtx", head + digits + byte + "1\n");
      EXPECT_THAT([&] { (void)read_sparse<float>(path); },
                  testing::ThrowsMessage<FileError>(HasSubstr("is not a whole number")));
    }
  }
}

TEST_F(Read, EndsTheLastIndexWithTheFileWhateverWasReadBefore) {
  const std::string comment = "%" + std::string(700'000, '7') + "\n";
  EXPECT_THAT(values(banner("coordinate pattern general") + comment + comment + "1 2 1\n1 2"),
              ElementsAre(0, 1));
}

TEST_F(Read, TakesEverySpellingOfANumber) {
  EXPECT_THAT(values(array + "9 1\n+1\n1.0D+03\n-2.5d-1\n.5\n5.\n1.0-100\n1e-999\n4.9e-324\n" +
                     "0.3333333333333333333333333333333333333333\n"),
              ElementsAre(1, 1000, -0.25, 0.5, 5, 1e-100, 0, 4.9e-324, 1.0 / 3));
  EXPECT_THAT(values<float>(array + "2 1\n1e-60\n1e-45\n"), ElementsAre(0, 1e-45F));
  const auto special = read_dense<double>(scratch.write("a.mtx", array + "2 1\nNaN\n-Inf\n"));
  EXPECT_THAT(special.values, ElementsAre(testing::IsNan(), -INFINITY));
}

TEST_F(Read, RoundsShortDecimalsAsTheCLibraryDoes) {
  std::mt19937 random(1);
  std::string text = array + "20000 1\n";
  std::vector<double> doubles;
  std::vector<float> floats;
  for (int k = 0; k < 20'000; ++k) {
    std::string number(1 + random() % 9, '0');
    for (char& digit : number) digit = static_cast<char>('0' + random() % 10);
    if (k % 4 != 0) number.insert(random() % (number.size() + 1), ".");
    if (k % 3 == 0) number.insert(0, "-");
    text += number + "\n";
    doubles.push_back(std::stod(number));
    floats.push_back(std::stof(number));
  }
  EXPECT_EQ(values<double>(text), doubles);
  EXPECT_EQ(values<float>(text), floats);
  EXPECT_TRUE(std::signbit(values(array + "1 1\n-0.0\n").at(0)));
}

TEST_F(Read, TakesEmptyMatrices) {
  EXPECT_THAT(values(coordinate + "0 0 0\n"), ElementsAre());
  EXPECT_THAT(values(array + "0 2147483647\n"), ElementsAre());
  EXPECT_THAT(values(coordinate + "1 2 0\n"), ElementsAre(0, 0));
}

TEST_F(Read, NamesFileLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "a.mtx: the file is empty"},
      {"1 2\n3 4\n", "a.mtx:1: not a Matrix Market file"},
      {"\xFF\xFE%", "a.mtx: the text starts as UTF-16, but is damaged"},
      {banner("dense real general"), ":1: the banner's format is 'dense'; it must be one of: coo"},
      {banner("array real"), ":1: the banner's symmetry is missing"},
      {banner("array pattern general"), ":1: a pattern must be in coordinate format"},
      {banner("array real symmetric") + "2 3\n", ":2: a matrix stored as one triangle must be"},
      {coordinate, ":1: the file ends before its size line"},
      {coordinate + "2 2\n", ":2: the number of entries is missing"},
      {coordinate + "-2 2 0\n", ":2: the number of rows is negative"},
      {coordinate + "2 2147483648 0\n", "columns is 2147483648; the limit is 2147483647"},
      {coordinate + "2 2 99999999999999999999\n", "overflows 64 bits"},
      {coordinate + "2 2 2\n1 1 1\n", ":3: the file ends after 1 of 2 entries"},
      {coordinate + "2 2 1\n1 1 1\n\n2 2 1\n", ":5: more entries than the 1"},
      {coordinate + "2 2 1\n0 1 1\n", ":3: the row index 0 is outside 1 to 2"},
      {coordinate + "2 2 1\n1 3 1\n", ":3: the column index 3 is outside 1 to 2"},
      {coordinate + "2 2 1\n1 1.5\n", ":3: the column index '1.5' is not a whole number"},
      {coordinate + "2 2 1\n1 1e30 1\n", ":3: the column index '1e30' is not a whole number"},
      {coordinate + "2 2 1\nnan 1 1\n", ":3: the row index 'nan' is not a whole number"},
      {coordinate + "2 2 1\n1 1 1,5\n", ":3: the value '1,5' is not a number; write decimals"},
      {coordinate + "2 2 1\n1 1 1 2\n", ":3: unexpected '2'; this line should hold \"row column"},
      {coordinate + "1 1 2\n1 1 1e308\n1 1 1e308\n", "the sum of the entries at (1, 1) overflows"},
      {array + "1 1\n+-1\n", ":3: the value '+-1' is not a number"},
      {array + "1 1\n-\n", ":3: the value '-' is not a number"},
      {array + "1 1\n1.2.3\n", ":3: the value '1.2.3' is not a number"},
      {array + "1 1\n1e\n", ":3: the value '1e' is not a number"},
      {array + "1 1\n1\x01\n", ":3: the value '1\\x01' is not a number"},
      {array + "1 1\n1e309\n", ":3: the value '1e309' overflows double precision"},
      {array + std::string(1 << 21, '%'), ":2: a line must be shorter than"},
      {banner("array complex general") + "1 1\n1 0\n", "cannot be read into a real type"},
      {banner("coordinate real skew-symmetric") + "1 1 1\n1 1 1\n", ":3: the diagonal of a skew"},
      {banner("coordinate real symmetric") + "2 2 2\n1 2 1\n2 1 1\n", "(2, 1) and (1, 2) are both"},
      {banner("coordinate pattern symmetric") + "3 3 3\n3 2\n3 2\n2 3\n", "(3, 2) and (2, 3) are"},
      {coordinate + "9 9 1000000000000\n", ":2: reading 9 x 9 with 1000000000000 entries"},
      {array + "2147483647 2147483647\n", "GiB; memory holds"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(error(text), HasSubstr(message));
  EXPECT_THAT(error<float>(array + "1 1\n1e39\n"), HasSubstr(":3: the value '1e39' overflows sin"));
  EXPECT_THAT(error<Complex>(banner("array complex general") + "2 1\n1\n2 3\n"),
              HasSubstr(":3: the imaginary part is missing"));
  EXPECT_THROW(MatrixMarketReader(scratch / "absent.mtx"), FileError);
  EXPECT_THROW(MatrixMarketReader(scratch / "."), FileError);
}

TEST_F(Read, TakesLinesUpToTheLimit) {
  constexpr std::size_t longest = (1 << 20) - 1;
  const std::string head = array + "1 1\n";
  const std::string third = "0." + std::string(longest - 2, '3');
  EXPECT_THAT(values(head + third + "\n"), ElementsAre(1.0 / 3));
  EXPECT_THAT(values(head + third), ElementsAre(1.0 / 3));
  EXPECT_THAT(values(head + std::string(longest, '%') + "\n5\n"), ElementsAre(5));
  EXPECT_THAT(error(head + third + "3\n"), HasSubstr(":3: a line must be shorter than 1048576"));
}

TEST_F(Read, TakesSizesUpToTheLimit) {
  const MatrixMarketReader reader(scratch.write("a.mtx", coordinate + "2147483647 1 0\n"));
  EXPECT_EQ(reader.info().rows, 2'147'483'647);
  EXPECT_THAT(error(coordinate + "2147483648 1 0\n"), HasSubstr("rows is 2147483648; the limit"));
  const std::string last_two = "1 2147483647 2\n1 2147483647 1\n1 2147483646 2\n";
  EXPECT_THAT(read_sparse<float>(scratch.write("a.mtx", coordinate + last_two)).column_index,
              ElementsAre(2'147'483'645, 2'147'483'646));
}

TEST_F(Read, RefusesTheDenseFormOfAMatrixThatFitsOnlyAsSparse) {
  const auto path = scratch.write("a.mtx", coordinate + "2000000 2000000 1\n1 1 5\n");
  EXPECT_THAT(read_sparse<double>(path).values, ElementsAre(5));
  EXPECT_THAT([&] { (void)read_dense<double>(path); },
              testing::ThrowsMessage<FileError>(HasSubstr("as a dense matrix needs 29802.3 GiB")));
}

// Each file needs less than the limit, but more than the process has left of it.
TEST_F(Read, GivesTheSizeWhenAnAllocationFails) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer ends the process when an allocation fails";
#endif
  rlim_t pages = 0;
  ASSERT_TRUE(std::ifstream("/proc/self/statm") >> pages);
  const rlim_t held = pages * sysconf(_SC_PAGESIZE);
  constexpr rlim_t room = rlim_t{256} << 20;
  const auto doubles = std::to_string((room + std::min(room, held / 2)) / sizeof(double));
  rlimit original{};
  ASSERT_EQ(getrlimit(RLIMIT_AS, &original), 0);
  const rlimit tight{held + room, original.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &tight), 0);
  const auto tall = scratch.write("tall.mtx", coordinate + doubles + " 1 0\n");
  const auto column = scratch.write("column.mtx", array + doubles + " 1\n");
  const auto is_refused = testing::ThrowsMessage<FileError>(HasSubstr("GiB; too little memory"));
  EXPECT_THAT([&] { (void)read_dense<double>(tall); }, is_refused);
  EXPECT_THAT([&] { (void)read_sparse<double>(tall); }, is_refused);
  EXPECT_THAT([&] { (void)read_dense<double>(column); }, is_refused);
  ASSERT_EQ(setrlimit(RLIMIT_AS, &original), 0);
}

TEST_F(Read, CountsLinesAcrossBuffers) {
  std::string text = array + "400001 1\n";
  for (int i = 0; i < 400'000; ++i) text += std::to_string(i) + "\r\n";
  EXPECT_THAT(error(text + "x"), HasSubstr(":400003: the value 'x'"));
  const auto column = values(text + "400000");
  for (Index i = 0; i < std::ssize(column); ++i) ASSERT_EQ(column[i], static_cast<double>(i));
}

TEST_F(Read, RefusesGzipThatIsCutShortOrDamaged) {
  const std::vector<double> numbers = {1, 2, 3, 4};
  write_matrix_market(scratch / "a.gz", view(numbers, 2, 2));
  std::string packed = contents(scratch / "a.gz");
  EXPECT_EQ(values(packed), numbers);
  for (std::size_t size = 2; size < packed.size(); ++size) {
    EXPECT_THAT(error(packed.substr(0, size)), HasSubstr("cut short")) << size;
  }
  packed[packed.size() - 6] ^= 1;  // In the checksum.
  EXPECT_THAT(error(packed), HasSubstr("damaged"));
}

TEST(PublicFiles, MatchTheReferenceReader) {
  if (!exists(public_matrices())) GTEST_SKIP() << public_matrices() << " is absent";
  for (const char* const folder : {"format", "spd", "unsym", "complex"}) {
    ASSERT_FALSE(is_empty(public_matrices() / folder));
    for (const auto& file : std::filesystem::directory_iterator(public_matrices() / folder)) {
      expect_as_reference(file);
    }
  }
}

TEST(PublicFiles, ReadAndMatchTheirGeneralForm) {
  const std::filesystem::path folder = public_matrices() / "format";
  if (!exists(folder)) GTEST_SKIP() << folder << " is absent";
  int pairs = 0;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder)) {
    const auto matrix = read_both<Complex>(path);
    EXPECT_FALSE(matrix.empty()) << path;
    const auto general = folder / (path.stem().string() + "_general.mtx");
    if (!exists(general)) continue;
    EXPECT_EQ(matrix, read_both<Complex>(general)) << path;
    ++pairs;
  }
  EXPECT_GT(pairs, 0);
  EXPECT_EQ(read_both<float>(folder / "nist_ex1.mtx"),
            read_both<float>(folder / "windows_lineendings_nist_ex1_more_freeformat.mtx"));
  EXPECT_EQ(read_both<float>(folder / "vector_array.mtx"),
            read_both<float>(folder / "vector_coordinate.mtx"));
}

}  // namespace
}  // namespace starling::tests
