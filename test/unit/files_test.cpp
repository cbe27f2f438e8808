#include <unistd.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <fstream>
#include <random>

#include "runtime/frame/cast.hpp"
#include "runtime/frame/pack.hpp"
#include "runtime/frame/rearrange.hpp"
#include "runtime/frame/transform.hpp"
#include "test/unit/thread_team.hpp"

namespace hoplop::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;
using namespace std::string_literals;

struct Scratch {
  Scratch() { fs::create_directories(folder); }
  ~Scratch() { fs::remove_all(folder); }
  std::string operator/(std::string_view name) const { return folder / name; }
  std::string file(std::string_view name, std::string_view content) const {
    fs::create_directories((folder / name).parent_path());
    std::ofstream(folder / name, std::ios::binary) << content;
    return folder / name;
  }

  // In memory if possible, because replacing a file waits for the disk.
  fs::path folder = (access("/dev/shm", W_OK) == 0 ? "/dev/shm" : fs::temp_directory_path()) /
                    fmt::format("hoplop-files-{}", getpid());
};

io::FileOptions options_from(std::string_view keys) {
  io::FileOptions options;
  io::merge_mtd(fmt::format("{{{}}}", keys), options);
  return options;
}

std::string content_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

Matrix random_matrix(Index rows, Index cols, double density) {
  std::mt19937_64 random(rows);
  std::uniform_real_distribution<double> uniform;
  const double special[] = {not_a_number, infinity, -infinity, 5e-324, 1.7976931348623157e308, -0.1, 1e7, 123456.5};
  Matrix x = Matrix::dense_zeros(rows, cols);
  for (double& cell : std::span(x.mutable_cells(), x.size()))
    if (uniform(random) < density) cell = random() % 4 == 0 ? special[random() % 8] : uniform(random) * 200 - 100;
  return x;
}

Frame random_frame(Index rows) {
  const Value texts[] = {"", "a", "zoë 😀", "a, \"long\"\r\none", " padded ", "#Meta·MV", "5\" nail", "\n\n"};
  std::mt19937 random(1);
  std::vector<Value> cells;
  for (Index r = 0; r < rows; ++r) {
    cells.push_back(texts[random() % 8]);
    cells.emplace_back(fmt::format("customer {}", random() % 500));
    cells.emplace_back(static_cast<Index>(random() % 7) - 3);
    cells.emplace_back(static_cast<double>(random() % 1000) / 7);
  }
  using enum ColumnType;
  Frame frame = kernels::make_frame(cells, rows, std::array{String, String, Int64, Fp64});
  frame.names = {"note, free", "who", "n", "x"};
  return frame;
}

Value rows_of(const Value& table, Extent rows) {
  if (!table.is_matrix()) return kernels::slice(table.as<Frame>(), {rows, {0, table.as<Frame>().cols()}});
  const Matrix part = table.matrix().dense().row_view(rows);
  return table.matrix().is_sparse() ? part.sparse() : part;
}

std::string write_with_team(int size, const Value& table, Index rows, const std::string& path,
                            const io::FileOptions& options) {
  return run_team(size, [&](Team& team) {
    const Index step = io::band_alignment(options);
    const Extent share = team.share_of(ceil_div(rows, step));
    const Extent band{std::min(rows, share.begin * step), std::min(rows, share.end * step)};
    io::write_band({rows_of(table, band), band.begin, rows}, path, options, team);
  })[0];
}

void check_round_trip(const Value& table, Index rows, const std::string& path, const io::FileOptions& options) {
  const std::string expected = fmt::format("{} rows: {}", rows, cells_of(table));
  for (const int writers : {1, 3}) {
    REQUIRE(write_with_team(writers, table, rows, path, options).empty());
    for (const int readers : {1, 4}) {
      const std::string found = read_with_team(readers, path, {});
      CAPTURE(writers, readers, found.substr(0, 200));
      REQUIRE((found == expected));
    }
  }
}

TEST_CASE("a matrix reads back exactly from every format, whoever writes and reads it") {
  const Scratch scratch;
  const std::tuple<Index, Index, double> shapes[] = {{0, 3, 1},   {3, 0, 1}, {1, 1, 1},       {9, 1, 0.3},
                                                     {1, 9, 0.5}, {5, 4, 0}, {70, 260, 0.01}, {70, 40, 0.9}};
  for (const auto* keys :
       {"format: csv", "format: csv, header: true, sparse: true, sep: '::'", "format: text", "format: mm",
        "format: libsvm, sep: ' '", "format: binary, rows_in_block: 32", "format: hdf5, dataset: g/x", "format: npy"}) {
    const io::FileOptions options = options_from(keys);
    for (const auto& [rows, cols, density] : shapes) {
      CAPTURE(keys, rows, cols);
      if (cols == 0 && options.format == io::Format::Libsvm) continue;
      const Matrix x = random_matrix(rows, cols, density);
      check_round_trip(x, rows, scratch / "x", options);
      check_round_trip(x.sparse(), rows, scratch / (cols == 40 ? "x" : "x.gz"), options);
      const Matrix read = io::read(scratch / "x", {}).matrix();
      CHECK(read.same_shape(x));
      CHECK(read.is_sparse() == (density == 0.01));
    }
  }
}

TEST_CASE("a frame reads back with its names, types and notes") {
  const Scratch scratch;
  for (const auto* keys : {"format: csv, header: true", "format: csv, header: true, sep: '\t'", "format: binary"}) {
    for (const Index rows : {0, 1, 40, 9000}) {
      CAPTURE(keys, rows);
      Frame frame = random_frame(rows);
      frame.columns[1].notes = {7, "a, b"};
      check_round_trip(frame, rows, scratch / "f", options_from(keys));
      const Frame read = unpack_frame(pack_frame(io::read(scratch / "f", {}).as<Frame>()));
      CHECK((cells_of(read) == cells_of(frame)));
      CHECK(read.names == frame.names);
      CHECK(read.columns[2].type == ColumnType::Int64);
      CHECK(read.columns[1].notes.distinct == 7);
      CHECK(read.columns[1].notes.replacement == "a, b");
    }
  }
}

TEST_CASE("the quick parser gives the same doubles as the C library") {
  const Scratch scratch;
  std::mt19937_64 random(1);
  std::string text;
  std::vector<double> expected;
  for (int i = 0; i < 20000; ++i) {
    std::string number = std::to_string(random()).substr(0, 1 + random() % 20);
    number.insert(1 + random() % number.size(), ".");
    number = (i % 2 ? "-" : "") + number + (i % 7 ? "" : fmt::format("e{}", static_cast<int>(random() % 700) - 350));
    expected.push_back(std::strtod(number.c_str(), nullptr));
    text += number + "\n";
  }
  const Matrix x = io::read(scratch.file("x.csv", text), {}).matrix();
  CHECK(std::ranges::equal(x.buffer(), expected));
}

struct Sample {
  std::string content;
  std::string keys;
  std::string outcome;
};

void check_samples(std::initializer_list<Sample> samples, bool fail) {
  const Scratch scratch;
  for (const Sample& sample : samples) {
    for (const int readers : {1, 2, 5}) {
      CAPTURE(sample.content, sample.keys, readers);
      const std::string found =
          read_with_team(readers, scratch.file("x.csv", sample.content), options_from(sample.keys));
      if (fail) CHECK_THAT(found, Contains("failed: ") && Contains(sample.outcome));
      if (!fail) CHECK(found == sample.outcome);
    }
  }
}

const std::string mm = "%%MatrixMarket matrix ";
const std::string as_frame = "data_type: frame, ";

std::string npy(std::string_view dictionary, std::string_view cells) {
  return "\x93NUMPY\x01\x00"s + static_cast<char>(dictionary.size()) + '\0' + std::string(dictionary) +
         std::string(cells);
}

TEST_CASE("files as people save them read like clean ones") {
  const std::string table = "2 rows: 0,0=1.5;0,1=2.0;1,0=3.0;1,1=-4.0;";
  const std::string towns = "2 rows: 0,0=Köln;0,1=1;1,0=a, b;1,1=2;";
  check_samples(
      {{"\xef\xbb\xbf"
        "1.5,2\r\n3,-4",
        "", table},
       {"1.5,2\r3,-4\r", "", table},
       {"\n1.5 , 2\n \n\"3\",\"-4\"\n\n\n", "", table},
       {"a,b\n1.5,2\n3,-4\n", "", table},
       {"\"a\";\"b\"\n1.5;2\n3;-4\n", "", table},
       {"1,5;2\n3;-4,0\n", "", table},
       {"1,500;2\n3;-4\n", "decimal: ','", table},
       {"sep=|\n1.5|2\n3|-4\n", "", table},
       {"1.5\t2\n3\t-4\n", "", table},
       {"1.500e+00 2.000e+00\n3.000e+00 -4.000e+00\n", "", table},
       {"\xff\xfe"
        "1\0.\0"
        "5\0\t\0"
        "2\0\n\0"
        "3\0\t\0-\0"
        "4\0"s,
        "", table},
       {"NA,-inf\n-1,\n", "naStrings: [-1, '']", "2 rows: 0,0=NaN;0,1=-Infinity;1,0=NaN;1,1=NaN;"},
       {"1\t\n\t2\n", "sep: '\t', default: 9", "2 rows: 0,0=1.0;0,1=9.0;1,0=9.0;1,1=2.0;"},
       {"1\n\n2\n\n\n", "", "3 rows: 0,0=1.0;2,0=2.0;"},
       {"1\n\n2\n\n\n", "format: csv, rows: 4", "4 rows: 0,0=1.0;2,0=2.0;"},
       {"1,2\n,\n", "fill: true", "2 rows: 0,0=1.0;0,1=2.0;"},
       {"town,n\nKöln,1\n\"a, b\",2\n", as_frame, towns},
       {"town;n\nKöln;1\na, b;2\n", as_frame + "header: true", towns},
       {"town,n\nK\xf6ln,1\n\"a, b\",2\n", as_frame + "encoding: windows-1252", towns},
       {"town,n\nx,1\n", as_frame + "format: csv", "2 rows: 0,0=town;0,1=n;1,0=x;1,1=1;"},
       {"town,n\nx,\n", as_frame + "format: csv, schema: 'string,int'", "1 rows: 0,0=x;0,1=0;"},
       {"5\" nail,\"x\n\n\"\"y\"\"\"\n#,6\"\n", as_frame, "2 rows: 0,0=5\" nail;0,1=x\n\n\"y\";1,0=#;1,1=6\";"},
       {"2\t2 -4\n\n1 1 9\n2 1 3\n1 2 2\n1.0 1 1.5\n", "rows: 2, cols: 2", table},
       {"90 7 1\n2 9 5\n2 3 6\n2 9 7\n90 7 0\n", "rows: 200, cols: 200", "200 rows: 1,2=6.0;1,8=7.0;"},
       {"-1 1 2\n-2 1 a b\n1 1 two  words\n", as_frame + "rows: 1, cols: 2", "1 rows: 0,0=two  words;"},
       {mm + "ARRAY real symmetric\n%\n\n2 2\n1\n2\n3\n", "", "2 rows: 0,0=1.0;0,1=2.0;1,0=2.0;1,1=3.0;"},
       {mm + "array real skew-symmetric\n3 3\n1\n0\n3\n", "", "3 rows: 0,1=-1.0;1,0=1.0;1,2=-3.0;2,1=3.0;"},
       {"# made by hand\n+2 1:1.5 # first\n-4,1:3\n", "format: libsvm", table},
       {npy("{'descr': '>f2', 'fortran_order': True, 'shape': (2, 2), }", "\x3e\0\x42\0\x40\0\xc4\0"s), "", table},
       {npy("{'descr': '|i1', 'fortran_order': False, 'shape': (2,), }", "\x01\xfe"), "", "2 rows: 0,0=1.0;1,0=-2.0;"}},
      false);
}

TEST_CASE("a damaged or ambiguous file is refused with its place and the remedy") {
  check_samples(
      {{"", "", "x.csv: the file is empty"},
       {"1,2\r\n3,4\r\n5,x\r\n6,y\r\n", "", "x.csv, line 3, column 2: \"x\" is not a number"},
       {"1,2\n3\n", "", "line 2: there is 1 field here, but 2 in the first line"},
       {"1,2\n3,4,5\n", "", "line 2: there are 3 fields here"},
       {"id,2020\n1,2\n", "", "give header=TRUE"},
       {"Report,\n,\n1,2\n", "", "line 1, column 1"},
       {"Report,,\na,b,c\n1,2,3\n", as_frame + "header: true", "seems to be a title"},
       {"1,2\n,\n", "", "line 2: the last line has only separators"},
       {"1,234;5\n2,000;6\n", "", "give decimal=\",\""},
       {"1,5;2\n1.234;6\n", "decimal: ','", "line 2, column 1"},
       {"1;2\n", "sep: ','", "is sep=\",\" right?"},
       {"1,,2\n", "fill: false", "line 1, column 2: the field is empty"},
       {"1,2\n", "format: csv, rows: 3", "it has 1 rows, but the call or the .mtd file says 3"},
       {"a,b\n\"c\nd\",\"e\nf\n", as_frame, "line 3, column 2: a quotation mark opens here and is never closed"},
       {"a,b\n\"c\"d,e\n", as_frame, "line 2, column 1: text follows the closing quotation mark"},
       {"a,b\nK\xf6ln,e\n", as_frame, "line 2: the byte 0xf6 is not UTF-8"},
       {"1\n1.5\n", as_frame + "schema: int", "line 2, column 1: \"1.5\" does not fit the type INT64"},
       {"PK\x03\x04", "", "workbook"},
       {"\x1f\x8b\x08\0\0\0\0\0\0\x03\x33"s, "", "the gzip data is cut short"},
       {"1 1 1\n3 1 1\n", "rows: 2, cols: 2", "line 2: the cell (3, 1) lies outside 2 x 2"},
       {"1 1 1\n2 1\n", "rows: 2, cols: 2", "line 2, column 3"},
       {"1 1 1 1\n", "rows: 2, cols: 2", "should end after 3 numbers"},
       {"1 1 1\n", "format: text", "needs rows= and cols="},
       {mm + "coordinate real general\n2 2 2\n1 1 1\n", "", "it has 1 entries, but its header says 2"},
       {mm + "coordinate complex general\n2 2 0\n", "", "\"complex\""},
       {"1 0:5\n", "format: libsvm", "line 1, column 2: the index is 0"},
       {"1 1:5\n1 3:5\n", "format: libsvm, cols: 2", "line 2, column 2: the index is 3"},
       {npy("{'descr': '|O', 'fortran_order': False, 'shape': (1,)}", "x"), "", "cells of type \"|O\""}},
      true);
}

TEST_CASE("an absurd size is refused before any memory is taken") {
  std::string short_lines;
  for (int i = 0; i < 300000; ++i) short_lines += "1\n";
  check_samples(
      {{mm + "coordinate real general\n9 9 99999999999999\n1 1 1\n", "", "cannot hold 99999999999999 entries"},
       {mm + "array real general\n1000000000 1000000000\n1\n", "", "cannot hold"},
       {mm + "coordinate real general\n99999999999999 99999999999999 0\n", "", "the limit is 2^62 cells"},
       {mm + "coordinate real general\n99999999999999 99 0\n", "", "out of memory"},
       {"1 1 1\n", as_frame + "rows: 1000000000, cols: 1000000", "out of memory"},
       {"1 99999999999999999999:1\n", "format: libsvm", "line 1, column 2"},
       {std::string(300000, ',') + "1\n" + short_lines, "", "field here"},
       {npy("{'descr': '<f8', 'fortran_order': False, 'shape': (1000000, 1000000)}", "x"), "",
        "but 1 follow the header"}},
      true);
  CHECK_THROWS_WITH(options_from("description: " + std::string(100000, '[')), Contains("nested more than"));
}

TEST_CASE("no cut of a binary file passes for a whole one") {
  const Scratch scratch;
  for (const Value& table :
       {Value(random_matrix(5, 3, 1)), Value(random_matrix(5, 3, 0.5).sparse()), Value(random_frame(3))}) {
    io::write(table, scratch / "x", options_from("format: binary, rows_in_block: 2"));
    const std::string whole = content_of(scratch / "x");
    for (std::size_t size = 0; size < whole.size(); ++size)
      CHECK_THROWS_AS(io::read(scratch.file("x", whole.substr(0, size)), {}), Error);
  }
}

TEST_CASE("parts are read in order, and a header that they repeat is no row") {
  const Scratch scratch;
  for (const auto* name : {"p/part-2", "p/part-10"}) scratch.file(name, fmt::format("a,b\n{},x\n", name + 7));
  scratch.file("p/part-0", "");
  scratch.file("p/_SUCCESS", "ignored");
  CHECK(read_with_team(2, scratch / "p", options_from(as_frame + "format: csv, header: true")) ==
        "2 rows: 0,0=10;0,1=x;1,0=2;1,1=x;");
}

TEST_CASE("writing replaces a data set and nothing else") {
  const Scratch scratch;
  const Matrix x = Matrix::filled(2, 2, 1);
  for (const auto* name : {"work/notes.txt", "parts/part-0/notes.txt", "years/2020_sales.csv"}) {
    const std::string kept = scratch.file(name, "precious");
    const std::string folder = scratch / std::string(name, std::strchr(name, '/'));
    scratch.file(folder + ".mtd", "{}");
    CHECK_THROWS_WITH(io::write(x, folder + "/", {}), Contains("not a data set"));
    CHECK(content_of(kept) == "precious");
  }

  const std::string path = scratch / "out/x";
  scratch.file("out/x/part-00000", "old");
  scratch.file("out/.x.crc", "stale");
  io::write(x, path, {});
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  io::write(x, path, options_from("format: mm"));
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(std::distance(fs::directory_iterator(scratch / "out"), {}) == 1);  // No stale .mtd, checksum or staging.
}

TEST_CASE("a member that fails to write leaves the old data, and all members learn why") {
  const Scratch scratch;
  io::write(7.5, scratch / "x", {});
  const auto failures = run_team(3, [&](Team& team) {
    const Frame band = kernels::text_row(std::vector<std::string>{team.rank() == 2 ? "two\nlines" : "fine"});
    io::write_band({band, team.rank(), 3}, scratch / "x", {}, team);
  });
  for (const std::string& failure : failures) CHECK_THAT(failure, Contains("in row 3, column 1"));
  CHECK(io::read(scratch / "x", {}).real() == 7.5);
  CHECK(std::distance(fs::directory_iterator(scratch.folder), {}) == 2);
}

TEST_CASE("encoding gives the same codes however the rows are cut") {
  const Frame whole = random_frame(40000);
  for (const auto* spec :
       {"{ids: true, recode: [1, 3], dummycode: [2], omit: [1], bin: [{id: 4, method: equi-height, numbins: 7}]}",
        "{ids: true, hash: [2], K: 9, recode: [1], impute: [{id: 1, method: global_mode}, {id: 4, method: "
        "global_mean}],"
        " bin: [{id: 3, method: equi-width, numbins: 3}]}"}) {
    Team alone;
    const Frame meta = kernels::learn_metadata(whole, spec, alone);
    const Index cuts[] = {0, 0, 3, 35000, 40000};
    std::vector<Frame> metas(4);
    std::vector<Matrix> bands(4);
    run_team(4, [&](Team& team) {
      const Value band = rows_of(whole, {cuts[team.rank()], cuts[team.rank() + 1]});
      metas[team.rank()] = kernels::learn_metadata(band.as<Frame>(), spec, team, cuts[team.rank()]);
      bands[team.rank()] = kernels::encode(band.as<Frame>(), spec, metas[team.rank()]);
    });
    std::string cells;
    for (Index rank = 0, rows = 0; rank < 4; rows += bands[rank++].rows()) {
      CHECK((cells_of(metas[rank]) == cells_of(meta)));
      CHECK(metas[rank].columns[3].notes.replacement == meta.columns[3].notes.replacement);
      cells += cells_of(bands[rank], rows);
    }
    CHECK((cells == cells_of(kernels::encode(whole, spec, meta))));
  }
}

}  // namespace
}  // namespace hoplop::test
