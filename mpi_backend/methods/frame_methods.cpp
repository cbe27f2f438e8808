#include "mpi_backend/methods/frame_methods.hpp"

#include "hops/ops/file_ops.hpp"
#include "mpi_backend/blocked/frame_bands.hpp"
#include "mpi_backend/transport/team.hpp"
#include "runtime/frame/transform.hpp"
#include "runtime/io/staging.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::mpi {
namespace {

Matrix encode_band(const io::Band& band, std::string_view spec, const Frame& meta) {
  return balance(tidy(stack(kernels::encode(band.value.as<Frame>(), spec, meta, band.first_row), Axis::Rows)));
}

// Only what the ranks learn about their rows travels.
Value learn_and_encode(Call& call) {
  const io::Band& band = band_of_frame(call.as<Frame>(0));
  AllRanks team;
  Frame meta = kernels::learn_metadata(band.value.as<Frame>(), call.text(1), team, band.first_row);
  Matrix x = encode_band(band, call.text(1), meta);
  return List({std::move(x), std::move(meta)});
}

Value encode(Call& call) { return encode_band(band_of_frame(call.as<Frame>(0)), call.text(1), call.as<Frame>(2)); }

Value pick_columns(Call& call) {
  const auto& frame = call.as<Frame>(0);
  region_of(frame.rows(), frame.cols(), call, 1);  // An error must name the size of the whole.
  io::Band band = band_of_frame(frame);
  call.values()[0] = std::move(band.value);
  band.value = call.run_kernel();
  return frame_from_bands(std::move(band));
}

Value write(Call& call) {
  AllRanks team;
  io::write_band(band_of_frame(call.as<Frame>(0)), call.text(1), hops::write_options(call), team);
  return {};
}

// The transform functions have no method for matrices. Their entry lets a plan offer them to the ranks.
constexpr Form forms[] = {{.names = "transformencode,transformapply"}};

}  // namespace

Method method_on_frame(const hops::Operator& op, std::span<const Value> arguments) {
  const std::string_view name = op.name();
  if (name == "transformencode") return {"Learn and encode in place", learn_and_encode};
  if (name == "transformapply") return {"Encode in place", encode};
  if (name == "write chunks") return {"Save in parts", write_chunks};
  if (name == "[]" && arguments[1].is_none() && arguments[2].is_none()) return {"Pick columns", pick_columns};
  // As with matrices, a modest frame goes through the driver and gives one file.
  const auto& frame = arguments[0].as<Frame>();
  const bool is_large = 8 * static_cast<double>(frame.rows() * frame.cols()) > broadcast_limit();
  if (name == "write" && is_large && arguments[1].is_string() && !io::is_stream(arguments[1].text()))
    return {"Write in parts", write};
  return {};
}

std::span<const Form> frame_forms() { return forms; }

}  // namespace hoplop::mpi
