// Tables, .npy files, compressed files and archives, and the formats that are only recognised.
#include <archive.h>
#include <archive_entry.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <random>

#include <starling/io.hpp>

#include "tests/io/files.hpp"

namespace starling::tests {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using Members = std::vector<std::pair<std::string, std::string>>;

std::string column_of(const std::string& number) {
  return "%%MatrixMarket matrix array real general\n1 1\n" + number + "\n";
}

std::string packed(int format, int filter, const Members& members) {
  std::string bytes(1 << 22, '\0');
  std::size_t size = 0;
  archive* const writer = archive_write_new();
  archive_write_set_format(writer, format);
  archive_write_add_filter(writer, filter);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &size);
  for (const auto& [name, text] : members) {
    archive_entry* const entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, name.ends_with('/') ? AE_IFDIR : AE_IFREG);
    archive_entry_set_size(entry, std::ssize(text));
    EXPECT_EQ(archive_write_header(writer, entry), ARCHIVE_OK);
    archive_write_data(writer, text.data(), text.size());
    archive_entry_free(entry);
  }
  EXPECT_EQ(archive_write_free(writer), ARCHIVE_OK);
  return bytes.substr(0, size);
}

std::string zipped(const Members& members) {
  return packed(ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE, members);
}

constexpr std::array<std::pair<int, int>, 9> packings = {{
    {ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP},
    {ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_BZIP2},
    {ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_XZ},
    {ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_ZSTD},
    {ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_NONE},
    {ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_GZIP},
    {ARCHIVE_FORMAT_TAR_GNUTAR, ARCHIVE_FILTER_BZIP2},
    {ARCHIVE_FORMAT_TAR_PAX_RESTRICTED, ARCHIVE_FILTER_XZ},
    {ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE},
}};

template <class Stored>
std::string npy(const std::string& type, const std::string& rest, std::vector<Stored> numbers) {
  const std::string dictionary = "{'descr': '" + type + "', 'fortran_order': " + rest + ", }\n";
  std::string bytes = "\x93NUMPY\x01\0"s + static_cast<char>(dictionary.size()) + '\0' + dictionary;
  for (const Stored& number : numbers) {
    bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
    if (type[0] == '>') std::reverse(bytes.end() - sizeof number, bytes.end());
  }
  return bytes;
}

class Formats : public testing::Test {
 protected:
  template <Scalar T = double>
  DenseData<T> matrix(const std::string& bytes) {
    return read_dense<T>(scratch.write("a", bytes));
  }

  template <Scalar T = double>
  std::string refusal(const std::string& bytes, const char* name = "a") {
    try {
      (void)read_dense<T>(scratch.write(name, bytes));
    } catch (const FileError& failure) {
      return failure.what();
    }
    return "no error";
  }

  /// Of the matrix [4 -1.5 0; 2 3 1000].
  void expect_sample(const std::string& bytes) {
    SCOPED_TRACE(bytes);
    const DenseData<double> a = matrix(bytes);
    EXPECT_EQ(a.rows, 2);
    EXPECT_THAT(a.values, ElementsAre(4, 2, -1.5, 3, 0, 1000));
    EXPECT_THAT(read_sparse<float>(scratch / "a").values, ElementsAre(4, -1.5, 2, 3, 1000));
  }

  Scratch scratch;
};

TEST_F(Formats, ReadsATableHoweverItWasSaved) {
  for (const char* const text : {
           "4,-1.5,0\n2,3,1000\n",
           "4,-1.5,0\r2,3,1e3",
           "\xEF\xBB\xBF\"4\",\"-1.5\",\"0\"\r\n\"2\",\"3\",\"1000\"\r\n",
           "# made by savetxt\n4.0e+00 -1.5e+00 0.0e+00\n2.0e+00 3.0e+00 1.0e+03\n",
           "   4  -1.5\t0\n\n  +2    3. 1.0D+03\n",
           "4\t-1.5\t0\n2\t3\t1000\n\t\t\n",
           "4, \u22121.5,\u00A0 0\n2, 3, 1000\n",
           "sep=;\n4;-1,5;0\n2;3,000;1000\n",
           "4,\"-1,5\",0\n2,3,1000\n",
           "4|-1.5|0\n2|3|1000\n",
           ",,,,\n,4,-1.5,0,\n,2,3,1000,\n",
           "Stiffness of beam 3\n\n\"x, in m\",y,z\n4,-1.5,0\n2,3,1000\n",
           ",0,1,2\n0,4,-1.5,0\n1,2,3,1000\n",
           "\"\",\"V1\",\"V2\",\"V3\"\n\"one\",4,-1.5,0\n\"two\",2,3,1000\n",
           "\"V1\" \"V2\" \"V3\"\n\"1\" 4 -1.5 0\n\"2\" 2 3 1000\n",
       }) {
    expect_sample(text);
  }
  EXPECT_THAT(
      matrix<std::complex<double>>("5 (1e+00-2e-01j)\n3+i -4i\n").values,
      ElementsAre(5.0, std::complex(3.0, 1.0), std::complex(1.0, -0.2), std::complex(0.0, -4.0)));
}

TEST_F(Formats, NeverGuessesAtATableOrDropsARow) {
  const Members cases = {
      {"1,2\n3\n", "a:2: this row has 1 numbers, and the first has 2"},
      {"6\n8,5\n", "write decimals with a point"},
      {"1,,2\n3,4,5\n", "a:1: cell 2 is empty"},
      {",2\n3,4\n", "a:2: cell 1 holds '3', but is empty in the first row"},
      {"1,l\n3,4\n", "a:1: cell 2, 'l', is not a number"},
      {"l 1\n3 4\n", "a:1: cell 1, 'l', is not a number"},
      {"6.O\n8\n", "a:1: cell 1, '6.O', is not a number"},
      {"\xEF\xBC\x96\n8\n", "a:1: cell 1, "},
      {"x,y,z\n1,2,\n3,4,\n", "a:2: cell 3 has a heading, but is empty"},
      {"NA\n8\n", "'NA', is not a number"},
      {"1,2\n#DIV/0!,4\n", "a:2: cell 1, '#DIV/0!', is not"},
      {"1,2\nx,y\n3,4\n", "a:2: cell 1, 'x', is not"},
      {"1;(2)\n", "'(2)', is not a number"},
      {"1,234;2\n", "a:1: the comma in '1,234' may mark decimals or thousands"},
      {"1,5;2\n1.234;4\n", "'1,5' has a comma, but '1.234' on line 2 has a point"},
      {",0,1\n,2,3\n", "may be a heading or a row"},
      {"1e999\n", "overflows double precision"},
      {"1+2j\n", "cannot be read into a real type"},
      {"x,y\n", "a: the file holds no numbers"},
      {"% note\n%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 1\n", "a:2: the banner"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(refusal(text), HasSubstr(message));
  EXPECT_THAT(refusal<float>("1,1e39\n"), HasSubstr("number 2, 1e+39, overflows single"));
  EXPECT_THAT(refusal("1 1 1\n1 1 1\n", "a.MTX.gz"), HasSubstr("not a Matrix Market file"));
}

TEST_F(Formats, ReadsLongRowsInUtf8AndUtf16) {
  constexpr Index n = 150'000;
  std::u16string text;
  for (Index k = 0; k < 2 * n; ++k) {
    const std::string digits = std::to_string(k);
    text += u'\u2212' + std::u16string(digits.begin(), digits.end());
    text += (k + 1) % n == 0 ? u'\n' : u'\t';
  }
  std::array<std::string, 3> forms = {"", "\xFF\xFE", "\xFE\xFF"};
  for (const char16_t letter : text) {
    const auto [high, low] = std::pair(static_cast<char>(letter >> 8), static_cast<char>(letter));
    forms[0] += high != 0 ? '-' : low;
    (forms[1] += low) += high;
    (forms[2] += high) += low;
  }
  for (const std::string& form : forms) {
    const DenseData<double> a = matrix(form);
    ASSERT_EQ(std::pair(a.rows, a.columns), std::pair(Index{2}, n));
    for (Index k = 0; k < 2 * n; ++k) ASSERT_EQ(a.view()(k / n, k % n), static_cast<double>(-k));
  }
}

TEST_F(Formats, ReadsNpyOfEveryTypeAndOrder) {
  const std::string by_rows = "False, 'shape': (2, 3)";
  expect_sample(npy<double>("<f8", by_rows, {4, -1.5, 0, 2, 3, 1000}));
  expect_sample(npy<float>(">f4", "True, 'shape': (2L, 3L)", {4, 2, -1.5, 3, 0, 1000}));
  const std::string two = "False, 'shape': (2,)";
  EXPECT_THAT(matrix(npy<std::int64_t>("<i8", two, {-1, 1L << 40})).values,
              ElementsAre(-1, 0x1p40));
  EXPECT_THAT(matrix(npy<std::int16_t>(">i2", two, {-2, 300})).values, ElementsAre(-2, 300));
  EXPECT_THAT(matrix(npy<std::uint8_t>("|u1", two, {200, 1})).values, ElementsAre(200, 1));
  EXPECT_THAT(matrix<std::complex<double>>(npy<float>(">c8", two, {1, 2, 3, 4})).values,
              ElementsAre(std::complex(1.0, 2.0), std::complex(3.0, 4.0)));

  const Members cases = {
      {npy<double>("<f8", two, {1}), "the file ends after 1 of 2 entries"},
      {npy<double>("<f8", two, {1, 2, 3}), "more entries than the 2"},
      {npy<double>("|O", two, {}), "the array has the type '|O'"},
      {npy<double>("<f8", "False, 'shape': (1, 1, 1)", {1}), "has 3 dimensions"},
      {npy<double>("<f8", "False, 'shape': (3000000, 3000000)", {}), "GiB; memory holds"},
      {npy<double>("<f8", "False, 'shape': (2147483648,)", {}), "the limit is 2147483647"},
      {npy<double>("<f8", "False, 'shape': (-1,)", {}), "is damaged"},
      {npy<double>("<f8", two, {}).substr(0, 30), "is damaged"},
  };
  for (const auto& [bytes, message] : cases) EXPECT_THAT(refusal(bytes), HasSubstr(message));
}

TEST_F(Formats, WritesTheFormThatTheNameAsksFor) {
  const std::vector<double> padded = {4, 2, 9, -1.5, 3, 9};
  const auto written = [&](const char* name) {
    write_matrix(scratch / name, view(padded, 2, 2, 3));
    return contents(scratch / name);
  };
  EXPECT_EQ(written("x.CSV"), "4,-1.5\n2,3\n");
  EXPECT_EQ(written("x.tsv"), "4\t-1.5\n2\t3\n");
  EXPECT_EQ(written("x.txt"), "4 -1.5\n2 3\n");
  EXPECT_THAT(written("x"), testing::StartsWith("%%MatrixMarket"));
  EXPECT_THAT(written("x.npy"),
              testing::StartsWith("\x93NUMPY\x01\0v\0{'descr': '<f8', 'fortran_order': True, "
                                  "'shape': (2, 2), } "s));

  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::vector<std::complex<float>> values(70 * 90);
  for (auto& value : values) value = {normal(random), 1e-20F * normal(random)};
  for (const char* const name : {"x.csv", "x.txt.gz", "x.npy", "x.npy.gz"}) {
    for (const Index columns : {1, 90}) {
      write_matrix(scratch / name, view(values, std::ssize(values) / columns, columns));
      const auto back = read_dense<std::complex<float>>(scratch / name);
      EXPECT_EQ(back.columns, columns);
      EXPECT_EQ(back.values, values) << name;
    }
  }
}

TEST_F(Formats, UnpacksEveryFormatFromEveryPacking) {
  for (const auto& [format, filter] : packings) {
    for (const std::string& bytes :
         {column_of("5"), "5\n"s, npy<double>("<f8", "False, 'shape': ()", {5})}) {
      EXPECT_THAT(matrix(packed(format, filter, {{"data", bytes}})).values, ElementsAre(5));
    }
  }
}

// A bare tar has no checksum of its contents, and libarchive writes zstd without one.
TEST_F(Formats, NeverMisreadsADamagedPacking) {
  std::string text = "%%MatrixMarket matrix array real general\n40 1\n";
  for (int k = 0; k < 40; ++k) text += std::to_string(k * k * k) + "\n";
  const std::vector<double> expected = matrix(text).values;
  const auto expect_right_or_refused = [&](const std::string& bytes) {
    if (refusal(bytes, "a.mtx") != "no error") return;
    EXPECT_EQ(matrix(bytes).values, expected);
  };
  for (const auto& [format, filter] : packings) {
    if (filter == ARCHIVE_FILTER_ZSTD || format + filter == ARCHIVE_FORMAT_TAR_USTAR) continue;
    const std::string whole = packed(format, filter, {{"A/A.mtx", text}});
    for (std::size_t at = 0; at < whole.size(); at += 3) {
      SCOPED_TRACE(testing::Message() << format << ' ' << filter << ' ' << at);
      std::string bytes = whole;
      bytes[at] ^= 1;
      expect_right_or_refused(bytes);
      expect_right_or_refused(whole.substr(0, at));
    }
  }
}

TEST_F(Formats, FindsTheMatrixAndItsRightHandSideInAnyOrderAndThroughAPipe) {
  for (Members members : {
           Members{{"A/A.mtx", "1"}, {"A/A_b.mtx", "2"}, {"A/A_x.mtx", "3"}},
           Members{{"A.mtx", "1"}, {"A_b.mtx", "2"}, {"README.txt", "3"}},
           Members{{"__MACOSX/._k.mtx", "3"}, {"k.mtx", "1"}, {"k_b.mtx", "2"}},
       }) {
    for (auto& member : members) member.second = column_of(member.second);
    do {
      Members all = members;
      all.insert(all.begin(), {"A/", ""});
      for (const std::string& bytes :
           {zipped(all), packed(ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_GZIP, all)}) {
        std::array<int, 2> ends{};
        ASSERT_EQ(pipe(ends.data()), 0);
        ASSERT_EQ(write(ends[1], bytes.data(), bytes.size()), std::ssize(bytes));
        close(ends[1]);
        for (const std::string& path :
             {scratch.write("a", bytes).string(), "/dev/fd/" + std::to_string(ends[0])}) {
          MatrixMarketReader a(path);
          MatrixMarketReader b = a.right_hand_side().value();
          EXPECT_THAT(b.name(), testing::EndsWith("_b.mtx)"));
          EXPECT_THAT(a.read_dense<double>().values, ElementsAre(1));
          EXPECT_THAT(b.read_dense<double>().values, ElementsAre(2));
        }
        close(ends[0]);
      }
    } while (std::next_permutation(members.begin(), members.end()));
  }
  const auto alone = scratch.write("a", zipped({{"A_b.mtx", column_of("2")}}));
  EXPECT_FALSE(MatrixMarketReader(alone).right_hand_side());
  EXPECT_THAT(refusal(zipped({{"p.csv", "1"}, {"q.mtx", "2"}})), HasSubstr("'p.csv' and 'q.mtx'"));
  EXPECT_THAT(refusal(zipped({{"A/", ""}})), HasSubstr("holds no matrix"));
  EXPECT_THAT(refusal(zipped({{"A/A.mtx", column_of("x")}})), HasSubstr("a(A/A.mtx):3: the value"));
}

TEST_F(Formats, TellsHowToConvertWhatItDoesNotRead) {
  const std::string counts = "Title    Key\n    3    1    1    1\n";
  const Members cases = {
      {"MATLAB 5.0 MAT-file\0\0"s, "scipy.io.loadmat"},
      {"MATLAB 7.3 MAT-file\0\0"s, "dlmwrite"},
      {"# Created by Octave 8\n# type: sparse matrix\n1 1 5\n", "dlmwrite"},
      {counts + "RUA      1    1    1    0\n", "scipy.io.hb_read"},
      {zipped({{"A/A.rb", counts + "rsa      1    1    1    0\n"}}), "readHB"},
      {zipped({{"format.npy", "x"}, {"shape.npy", "x"}}), "load_npz"},
      {zipped({{"[Content_Types].xml", "x"}}), "save it as CSV"},
      {"\x89PNG\0\0"s, "binary data"},
  };
  for (const auto& [bytes, message] : cases) {
    EXPECT_THAT(refusal(bytes), HasSubstr(message));
    EXPECT_THAT(refusal(bytes, "a.mtx"), HasSubstr(message));
  }
  EXPECT_THAT(refusal(zipped({{"arr_0.npy", "x"}}), "a.npz"), HasSubstr("numpy.load"));
  EXPECT_THAT(refusal("\0\0\0\0"s, "it's $x.mat"), testing::EndsWith("/it'\\''s $x.mat'"));
}

}  // namespace
}  // namespace starling::tests
