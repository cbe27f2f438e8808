// NumPy's format: a short header that is a Python dictionary, and then the cells.
#include <algorithm>
#include <cmath>

#include "runtime/io/ascii.hpp"
#include "runtime/io/json.hpp"
#include "runtime/io/raw_array.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

struct Half {
  explicit operator double() const {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const double size = exponent == 31  ? (fraction != 0 ? not_a_number : infinity)
                        : exponent == 0 ? std::ldexp(fraction, -24)
                                        : std::ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 ? -size : size;
  }
  std::uint16_t bits;
};

template <class T>
void convert(const char* bytes, Index count, bool swapped, double* to, Index step) {
  for (Index i = 0; i < count; ++i) {
    const T cell = load<T>(bytes + i * sizeof(T));
    to[i * step] = static_cast<double>(swapped ? swap_bytes(cell) : cell);
  }
}

struct CellType {
  std::string_view name;
  Index size;
  void (*convert)(const char* bytes, Index count, bool swapped, double* to, Index step);
};

template <class T>
constexpr CellType cell_type(std::string_view name) {
  return {name, sizeof(T), convert<T>};
}

constexpr CellType cell_types[] = {
    cell_type<double>("f8"),        cell_type<float>("f4"),         cell_type<Half>("f2"),
    cell_type<std::int64_t>("i8"),  cell_type<std::int32_t>("i4"),  cell_type<std::int16_t>("i2"),
    cell_type<std::int8_t>("i1"),   cell_type<std::uint64_t>("u8"), cell_type<std::uint32_t>("u4"),
    cell_type<std::uint16_t>("u2"), cell_type<std::uint8_t>("u1"),  cell_type<std::uint8_t>("b1")};

struct Header {
  const CellType* type = nullptr;
  bool swapped = false;
  bool by_columns = false;
  std::vector<Index> dimensions;
  Index end = 0;
};

void read_dictionary(std::string text, Header& header) {
  std::ranges::replace(text, '(', '[');
  std::ranges::replace(text, ')', ']');
  const Value json = parse_json(text);
  const auto entry = [&](std::string_view key, Kind kind) -> const Value& {
    const List& keys = json.as<List>();
    const auto at = std::ranges::find(keys.names, key) - keys.names.begin();
    if (at < std::ssize(keys.names) && keys.entries[at].kind() == kind) return keys.entries[at];
    throw Error("{}", key == "descr" ? "only arrays of plain numbers can be read" : "it is damaged");
  };
  if (json.kind() != Kind::List) throw Error("it is damaged");
  const std::string& type = entry("descr", Kind::String).text();
  header.type = std::ranges::find(cell_types, std::string_view(type).substr(!type.empty()), &CellType::name);
  if (header.type == std::end(cell_types))
    throw Error("cells of type {} cannot be read: save the array after astype(float)", in_quotes(type));
  header.swapped = type.starts_with('>');
  header.by_columns = entry("fortran_order", Kind::Bool).truth();
  for (const Value& size : entry("shape", Kind::List).as<List>().entries)
    header.dimensions.push_back(size.kind() == Kind::Int ? size.integer() : -1);
  if (header.by_columns && header.dimensions.size() > 2)
    throw Error("in Fortran order only two dimensions can be read: save the array after numpy.ascontiguousarray");
}

Header read_header(const InputFile& file) {
  if (file.starts_with("PK")) file.fail("this is an .npz archive: save one array with numpy.save");
  if (!file.starts_with(magic)) file.fail(R"(this is not a file of the format "npy")");
  ByteReader in(file, {std::ssize(magic), file.size()}, 512);
  const int version = in.take(2)[0];
  if (version < 1 || version > 3) in.fail(fmt::format("version {} of the npy format cannot be read", version));
  const Index length = version == 1 ? load<std::uint16_t>(in.take(2)) : load<std::uint32_t>(in.take(4));
  if (length > UINT16_MAX) in.fail("the header is too long for an array of plain numbers");
  const std::string dictionary(in.take(length), length);
  Header header{.end = in.offset()};
  try {
    read_dictionary(dictionary, header);
  } catch (const Error& fault) {
    file.fail(fmt::format("in its header: {}", fault.what()));
  }
  return header;
}

}  // namespace

Band read_npy(const Source& source) {
  const InputFile& file = source.only_file();
  const Header header = read_header(file);
  const std::pair<Index, Index> shape = shape_as_matrix(source, header.dimensions);
  const Index rows = shape.first, cols = shape.second, size = header.type->size;
  if (file.size() - header.end != rows * cols * size)
    file.fail(fmt::format("{} x {} cells take {} bytes, but {} follow the header", rows, cols, rows * cols * size,
                          file.size() - header.end));
  const auto read_run = [&](Index first, Index count, double* to, Index step) {
    const Extent bytes{header.end + first * size, header.end + (first + count) * size};
    if (header.type->name == "f8" && !header.swapped && step == 1) return file.read(bytes, to);
    header.type->convert(ByteReader(file, bytes).take(bytes.size()), count, header.swapped, to, step);
  };
  constexpr Index shortest_run = 512;
  return read_array(source, rows, cols, header.by_columns ? shortest_run : 1, [&](Extent part, double* cells) {
    if (!header.by_columns || rows == 1) return read_run(part.begin * cols, part.size() * cols, cells, 1);
    for (Index c = 0; c < cols; ++c) read_run(c * rows + part.begin, part.size(), cells + c, cols);
  });
}

void write_npy(const Matrix& x, const Sink& sink) {
  constexpr std::size_t header_size = 128;
  std::string header(magic);
  header += {1, 0, static_cast<char>(header_size - magic.size() - 4), 0};
  header +=
      fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {}), }}", *sink.options.rows, x.cols());
  header.resize(header_size - 1, ' ');
  if (sink.team.leads()) sink.file.write(header + '\n');
  write_array(x, sink, header_size);
}

}  // namespace hoplop::io
