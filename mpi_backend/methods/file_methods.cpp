#include "hops/ops/file_ops.hpp"
#include "mpi_backend/methods/method.hpp"
#include "mpi_backend/transport/parcels.hpp"
#include "runtime/io/files.hpp"
#include "runtime/io/staging.hpp"

namespace hoplop::mpi {
namespace {

class AllRanks final : public Team {
 public:
  AllRanks() : Team(world::rank(), world::size()) {}

 protected:
  // A team would answer a fault in here with another exchange, while the other ranks are in the middle of this one.
  std::vector<std::string> all_to_all(std::vector<std::string> messages) override {
    world::share_failure([&] { messages = mpi::exchange(std::move(messages)); });
    return messages;
  }
};

// The size of the file if it holds a matrix. Anything else, and any fault, is left to the driver's own read.
Index bytes_of_matrix_file(const Args& args) {
  try {
    const io::Overview overview = io::look_at(args.text(0), hops::read_options(args));
    return overview.options.data_type.value_or(io::DataType::Matrix) == io::DataType::Matrix ? overview.bytes : 0;
  } catch (const Error&) {
    return 0;
  }
}

bool reading_pays_off(const Situation& now) {
  if (!now.values.empty()) return true;  // The driver has decided.
  std::vector<Value> samples;
  for (const hops::Facts& argument : now.in) samples.push_back(argument.sample);
  const Index bytes = bytes_of_matrix_file(Args(now.op.call_names(), samples));
  return bytes > 0 && is_worth_distributing(static_cast<double>(bytes));
}

// For a file that some ranks do not see, as on a machine's own disk.
Matrix read_on_driver(Call& call) {
  const Matrix x = world::is_driver() ? call.run_kernel().matrix() : Matrix();
  const MatrixHeader header = world::gather(MatrixHeader::of(x))[0];
  return scatter(x, header.rows, header.cols, header.nonzeros >= 0);
}

Value read(Call& call) {
  const std::vector<Index> sizes = world::gather(bytes_of_matrix_file(call));
  if (std::ranges::count(sizes, sizes[0]) < world::size()) return read_on_driver(call);
  AllRanks team;
  Matrix x = stack(std::move(io::read_band(call.text(0), hops::read_options(call), team).value.matrix()), Axis::Rows);
  return balance(tidy(std::move(x)));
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

constexpr Form forms[] = {
    {.names = "read", .method = {"Read in parts", read, Method::Gives::BySize}, .pays_off = reading_pays_off},
    {.names = "write", .choose = choose_for_write},
};

}  // namespace

std::span<const Form> file_forms() { return forms; }

}  // namespace hoplop::mpi
