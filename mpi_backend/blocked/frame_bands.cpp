#include "mpi_backend/blocked/frame_bands.hpp"

#include "mpi_backend/transport/parcels.hpp"
#include "runtime/frame/pack.hpp"
#include "runtime/frame/rearrange.hpp"

namespace hoplop::mpi {
namespace {

struct FrameBands final : RemoteRows {
  explicit FrameBands(io::Band own) : band(std::move(own)) {}

  // All ranks call it, and the driver gets the frame.
  Frame fetch() const override {
    const auto& own = band.value.as<Frame>();
    std::vector<std::string> mail(world::size());
    if (!world::is_driver()) mail[0] = pack_frame(own);
    mail = exchange(std::move(mail));
    if (!world::is_driver()) return {};
    std::vector<Frame> others;
    std::vector<const Frame*> below;
    others.reserve(mail.size());
    for (int r = 1; r < world::size(); ++r)
      below.push_back(&others.emplace_back(unpack_frame(std::exchange(mail[r], {}))));
    Frame all = kernels::bind_rows(own, below);
    for (Index c = 0; c < all.cols(); ++c) all.columns[c].notes = own.columns[c].notes;
    return all;
  }

  io::Band band;
};

}  // namespace

Frame frame_from_bands(io::Band band) {
  Frame frame(band.all_rows, std::vector<FrameColumn>(band.value.as<Frame>().columns.size()));
  frame.remote = Ref<FrameBands>::make(std::move(band));
  return frame;
}

const io::Band& band_of_frame(const Frame& remote) { return static_cast<const FrameBands&>(*remote.remote).band; }

}  // namespace hoplop::mpi
