// libhdf5 reads and writes the structure of a file. Plain arrays of doubles then bypass it, in parallel.
#include <dlfcn.h>
#include <hdf5.h>

#include <algorithm>
#include <mutex>

#include "runtime/io/ascii.hpp"
#include "runtime/io/raw_array.hpp"

namespace hoplop::io {
namespace {

// Loading the library and all that it needs takes several times as long as starting Hoplop, so it waits until now.
void* find_symbol(const char* name) {
  static void* const library = dlopen(HOPLOP_HDF5_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
  void* symbol = library ? dlsym(library, name) : nullptr;
  if (!symbol) throw Error(R"(the format "hdf5" needs the library {}, which cannot be loaded)", HOPLOP_HDF5_LIBRARY);
  return symbol;
}

#define HDF5(name) (*reinterpret_cast<decltype(&name)>(find_symbol(#name)))

// The library serves one thread at a time.
std::unique_lock<std::recursive_mutex> enter_library() {
  static std::recursive_mutex mutex;
  std::unique_lock lock(mutex);
  HDF5(H5dont_atexit)();  // Its clean-up at exit crashes after a failed write.
  HDF5(H5open)();
  HDF5(H5Eset_auto2)(H5E_DEFAULT, nullptr, nullptr);
  return lock;
}

// Turns the library's failures into Errors that start with `context`.
struct Checker {
  template <class Result>
  Result operator()(Result result) const {
    if (result >= 0) return result;
    std::string cause = "libhdf5 failed";
    const H5E_walk2_t keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
      if (depth == 0 && error->desc) *static_cast<std::string*>(text) = error->desc;
      return 0;
    };
    HDF5(H5Ewalk2)(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
    throw Error("{}: {}", context, cause);
  }
  std::string context;
};

class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    const auto lock = enter_library();
    HDF5(H5Idec_ref)(id_);
  }
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

std::vector<std::string> list_datasets(hid_t file, const Checker& check) {
  std::vector<std::string> names;
  const H5L_iterate_t add_dataset = [](hid_t root, const char* name, const H5L_info_t* link, void* list) -> herr_t {
    if (link->type != H5L_TYPE_HARD) return 0;
    // What is no group counts even if the library cannot open it, or another would pass for the only one.
    if (const hid_t group = HDF5(H5Gopen2)(root, name, H5P_DEFAULT); group >= 0) return HDF5(H5Gclose)(group);
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  check(HDF5(H5Lvisit)(file, H5_INDEX_NAME, H5_ITER_INC, add_dataset, &names));
  return names;
}

hid_t open_dataset(hid_t file, const Source& source, const Checker& check) {
  const std::optional<std::string>& wanted = source.options.dataset;
  if (const hid_t dataset = wanted ? HDF5(H5Dopen2)(file, wanted->c_str(), H5P_DEFAULT) : -1; dataset >= 0)
    return dataset;
  const std::vector<std::string> names = list_datasets(file, check);
  if (wanted ? std::ranges::count(names, wanted->substr(wanted->starts_with('/'))) > 0 : names.size() == 1) {
    const Checker explained{check.context + ": the dataset is damaged, or too new for this machine's libhdf5"};
    return explained(HDF5(H5Dopen2)(file, wanted.value_or(names[0]).c_str(), H5P_DEFAULT));
  }
  std::string listed;
  for (std::size_t i = 0; i < std::min<std::size_t>(names.size(), 10); ++i)
    listed += (i > 0 ? ", " : ": ") + in_quotes(names[i]);
  source.fail(fmt::format("{}. It holds {} dataset{}{}",
                          wanted ? "there is no dataset " + in_quotes(*wanted) : "give dataset=", names.size(),
                          names.size() == 1 ? "" : "s", listed));
}

// The rows of one compressed chunk, which is best read in one go.
Index rows_per_chunk(hid_t dataset, const Checker& check) {
  const Handle properties(check(HDF5(H5Dget_create_plist)(dataset)));
  hsize_t chunk[H5S_MAX_RANK] = {1};
  if (HDF5(H5Pget_layout)(properties) == H5D_CHUNKED) check(HDF5(H5Pget_chunk)(properties, H5S_MAX_RANK, chunk));
  return static_cast<Index>(std::clamp<hsize_t>(chunk[0], 1, UINT32_MAX));
}

void read_rows(hid_t dataset, std::span<const Index> dimensions, Extent rows, double* cells, const Checker& check) {
  const auto lock = enter_library();
  const Handle in_file(check(HDF5(H5Dget_space)(dataset)));
  std::vector<hsize_t> start(dimensions.size()), count(dimensions.begin(), dimensions.end());
  if (!dimensions.empty()) {
    start[0] = rows.begin;
    count[0] = rows.size();
    check(HDF5(H5Sselect_hyperslab)(in_file, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
  }
  const Handle in_memory(check(HDF5(H5Screate_simple)(static_cast<int>(count.size()), count.data(), nullptr)));
  check(HDF5(H5Dread)(dataset, HDF5(H5T_NATIVE_DOUBLE_g), in_memory, in_file, H5P_DEFAULT, cells));
}

// Returns the offset at which the cells belong.
Index create_file(const Sink& sink) {
  const auto lock = enter_library();
  const Checker check{"cannot write " + sink.file.shown_name()};
  const Handle file(check(HDF5(H5Fcreate)(sink.file.path().c_str(), 2 /* H5F_ACC_TRUNC */, H5P_DEFAULT, H5P_DEFAULT)));
  const hsize_t dimensions[] = {static_cast<hsize_t>(*sink.options.rows), static_cast<hsize_t>(*sink.options.cols)};
  const Handle space(check(HDF5(H5Screate_simple)(2, dimensions, nullptr)));
  const Handle link(check(HDF5(H5Pcreate)(HDF5(H5P_CLS_LINK_CREATE_ID_g))));
  check(HDF5(H5Pset_create_intermediate_group)(link, 1));
  const Handle layout(check(HDF5(H5Pcreate)(HDF5(H5P_CLS_DATASET_CREATE_ID_g))));
  check(HDF5(H5Pset_alloc_time)(layout, H5D_ALLOC_TIME_EARLY));
  check(HDF5(H5Pset_fill_time)(layout, H5D_FILL_TIME_NEVER));
  const std::string name = sink.options.dataset.value_or("data");
  const Handle dataset(
      check(HDF5(H5Dcreate2)(file, name.c_str(), HDF5(H5T_IEEE_F64LE_g), space, link, layout, H5P_DEFAULT)));
  check(HDF5(H5Fflush)(file, H5F_SCOPE_GLOBAL));
  return dimensions[0] * dimensions[1] == 0 ? 0 : check(static_cast<Index>(HDF5(H5Dget_offset)(dataset)));
}

}  // namespace

Band read_hdf5(const Source& source) {
  const InputFile& input = source.only_file();
  const Checker check{input.name()};
  auto lock = enter_library();
  const Handle file(check(HDF5(H5Fopen)(input.name().c_str(), 0 /* H5F_ACC_RDONLY */, H5P_DEFAULT)));
  const Handle dataset(open_dataset(file, source, check));
  const Handle type(check(HDF5(H5Dget_type)(dataset)));
  const H5T_class_t kind = HDF5(H5Tget_class)(type);
  const Handle space(check(HDF5(H5Dget_space)(dataset)));
  if ((kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM) ||
      HDF5(H5Sget_simple_extent_type)(space) == H5S_NULL)
    input.fail("only datasets of plain numbers can be read");
  hsize_t sizes[H5S_MAX_RANK];
  const std::vector<Index> dimensions(sizes, sizes + check(HDF5(H5Sget_simple_extent_dims)(space, sizes, nullptr)));
  const std::pair<Index, Index> shape = shape_as_matrix(source, dimensions);
  const Index rows = shape.first, cols = shape.second;
  const auto offset = static_cast<Index>(HDF5(H5Dget_offset)(dataset));  // Negative unless the cells are contiguous.
  const bool is_plain = offset > 0 && HDF5(H5Tequal)(type, HDF5(H5T_NATIVE_DOUBLE_g)) > 0;
  // Deflate shrinks data a thousandfold at most. Cells that were never written take no room, but nobody has so many.
  constexpr Index most_cells_per_byte = 1 << 12, most_unwritten_cells = Index{1} << 32;
  if (is_plain ? rows * cols > (input.size() - offset) / 8
               : (rows * cols - most_unwritten_cells) / most_cells_per_byte > input.size())
    input.fail(fmt::format("a file of {} bytes cannot hold {} x {} cells: it is cut short or damaged", input.size(),
                           rows, cols));
  const Index step = rows_per_chunk(dataset, check);
  lock.unlock();
  return read_array(source, rows, cols, step, [&](Extent part, double* cells) {
    if (is_plain) return input.read({offset + part.begin * cols * 8, offset + part.end * cols * 8}, cells);
    std::fill_n(cells, part.size() * cols, 0.0);  // The library may leave cells that were never written as they are.
    read_rows(dataset, dimensions, part, cells, check);
  });
}

void write_hdf5(const Matrix& x, const Sink& sink) {
  write_array(x, sink, sink.team.sum(sink.team.leads() ? create_file(sink) : 0));
}

}  // namespace hoplop::io
