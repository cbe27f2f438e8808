#include "hops/ops/file_ops.hpp"
#include "mpi_backend/blocked/frame_bands.hpp"
#include "mpi_backend/methods/frame_methods.hpp"
#include "mpi_backend/methods/method.hpp"
#include "mpi_backend/transport/team.hpp"
#include "runtime/checkpoint/chunks.hpp"
#include "runtime/io/files.hpp"
#include "runtime/io/staging.hpp"

namespace hoplop::mpi {
namespace {

struct FileSize {
  Index bytes = 0;
  bool is_frame = false;
};

// 0 bytes unless the file holds a matrix or a frame. Anything else, and any fault, is left to the driver's own read.
FileSize size_of_file(const Args& args) {
  try {
    const io::Overview overview = io::look_at(args.text(0), hops::read_options(args));
    const io::DataType type = overview.options.data_type.value_or(io::DataType::Matrix);
    if (type != io::DataType::Matrix && type != io::DataType::Frame) return {};
    return {overview.bytes, type == io::DataType::Frame};
  } catch (const Error&) {
    return {};
  }
}

bool reading_pays_off(const Situation& now) {
  if (!now.values.empty()) return true;  // The driver has decided.
  std::vector<Value> samples;
  for (const hops::Facts& argument : now.in) samples.push_back(argument.sample);
  const FileSize file = size_of_file(Args(now.op.call_names(), samples));
  const auto bytes = static_cast<double>(file.bytes);
  // Most operators bring a frame to the driver, so only a large one is spread.
  if (file.is_frame && !distributes_everything()) return bytes > broadcast_limit();
  return bytes > 0 && is_worth_distributing(bytes);
}

// For a file that some ranks do not see, as on a machine's own disk.
Matrix read_on_driver(Call& call) {
  const Matrix x = world::is_driver() ? call.run_kernel().matrix() : Matrix();
  const MatrixHeader header = world::gather(MatrixHeader::of(x))[0];
  return scatter(x, header.rows, header.cols, header.nonzeros >= 0);
}

Value read(Call& call) {
  const std::vector<FileSize> files = world::gather(size_of_file(call));
  if (std::ranges::count(files, files[0].bytes, &FileSize::bytes) < world::size()) {
    if (!files[0].is_frame) return read_on_driver(call);
    return world::is_driver() ? call.run_kernel() : Value();
  }
  AllRanks team;
  io::Band band = io::read_band(call.text(0), hops::read_options(call), team);
  if (!band.value.is_matrix()) return frame_from_bands(std::move(band));
  return balance(tidy(stack(std::move(band.value.matrix()), Axis::Rows)));
}

Value write(Call& call) {
  const io::FileOptions options = hops::write_options(call);
  const Index rows = call.matrix(0).rows(), alignment = io::band_alignment(options);
  Layout layout = layout_along(Axis::Rows, call.matrix(0));
  for (Index& cut : layout.cuts) cut = std::min(rows, round_up(cut, alignment));
  AllRanks team;
  io::write_band({band_of(call.take_matrix(0), layout), layout.own().begin, rows}, call.text(1), options, team);
  return {};
}

// A modest matrix goes through the driver, so that it gives the same single file on any number of ranks.
Method choose_for_write(const Situation& now) {
  if (!now.in[0].remote || now.in[0].bytes() <= broadcast_limit()) return {};
  if (now.values.empty() && io::is_stream(std::string(now.text(1)))) return {};
  return {"Write in parts", write};
}

bool loading_pays_off(const Situation& now) {
  const auto stored = checkpoint::Chunked::from_text(now.text(0));
  const auto bytes = static_cast<double>(stored.bytes());
  return stored.is_frame && !distributes_everything() ? bytes > broadcast_limit() : is_worth_distributing(bytes);
}

Value read_chunks(Call& call) {
  const auto stored = checkpoint::Chunked::from_text(call.text(0));
  Layout layout = Layout::even(stored.by_columns ? Axis::Cols : Axis::Rows, stored.length());
  Value band = checkpoint::read_chunks(stored, layout.own(), call.text(1));
  if (stored.is_frame) return frame_from_bands({std::move(band), layout.own().begin, stored.rows});
  return balance(tidy(from_bands(std::move(band.matrix()), std::move(layout))));
}

constexpr Form forms[] = {
    {.names = "write chunks", .method = {"Save in parts", write_chunks}},
    {.names = "read chunks",
     .method = {"Load in parts", read_chunks, Method::Gives::BySize},
     .pays_off = loading_pays_off},
    {.names = "read", .method = {"Read in parts", read, Method::Gives::BySize}, .pays_off = reading_pays_off},
    {.names = "write", .choose = choose_for_write},
};

}  // namespace

Value write_chunks(Call& call) {
  AllRanks team;
  const auto save = [&](const Value& band, Axis axis) {
    return checkpoint::write_chunks(band, axis == Axis::Cols, call.text(1), call.integer(2), team).to_text();
  };
  if (!call[0].is_matrix()) return save(band_of_frame(call.as<Frame>(0)).value, Axis::Rows);
  const Layout layout = layout_of(call.matrix(0));
  return save(band_of(call.matrix(0), layout), layout.axis);
}

std::span<const Form> file_forms() { return forms; }

}  // namespace hoplop::mpi
