#include "mpi_backend/jobs/server.hpp"

#include "lops/cluster.hpp"
#include "lops/statistics.hpp"
#include "mpi_backend/blocked/blocked.hpp"
#include "mpi_backend/blocked/limits.hpp"
#include "mpi_backend/blocked/usage.hpp"
#include "mpi_backend/methods/dispatch.hpp"
#include "runtime/frame/frame.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::mpi {
namespace {

Value fetch_for_driver(const Value& value, Region region) {
  if (is_remote_frame(value)) return value.as<Frame>().remote->fetch();
  const Matrix& x = value.matrix();
  Matrix part = part_of(x, [&](int rank) { return rank == 0 ? region : Region{}; });
  // A view of the driver's band would keep all of it alive, and make the next write copy it.
  if (part.is_dense() && part.size() < x.size()) part.mutable_cells();
  return part;
}

std::vector<Value> spread(std::span<Value> inputs, LoopShare loop_share) {
  for (Value& input : inputs)
    if (input.is_matrix()) input = whole(input.matrix());
  std::vector<Value> shares = {loop_share(inputs, world::rank(), world::size())};
  std::vector<std::string> mail(world::size());
  if (!world::is_driver()) mail[0] = encode(std::exchange(shares[0], {}));
  mail = exchange(std::move(mail));
  for (int r = 1; r < world::size() && world::is_driver(); ++r)
    shares.push_back(decode_value(std::exchange(mail[r], {})));
  return shares;
}

}  // namespace

Value* distributed_part(Value& result) {
  const bool has_several = result.kind() == Kind::List && result.as<List>().size() > 0;
  Value& first = has_several ? result.as_mutable<List>().entries[0] : result;
  return lops::is_remote(first) || is_remote_frame(first) ? &first : nullptr;
}

Value Server::load(Input& input) {
  const Matrix own = input.value.is_matrix() ? input.value.matrix() : Matrix();
  switch (input.by) {
    case Input::By::Store:
      return input.value.is_none() ? store_.at(input.id) : std::move(input.value);
    case Input::By::Broadcast:
      count_use("Broadcast");
      input.value = broadcast(own, input.header, 0);
      if (!world::is_driver()) store_[input.id] = input.value;
      return std::move(input.value);
    case Input::By::Scatter:
      count_use("Scatter");
      input.value = {};
      return store_[input.id] = scatter(own, input.header.rows, input.header.cols, input.header.nonzeros >= 0);
    default:
      return std::move(input.value);
  }
}

std::vector<Value> Server::run(Request& request, std::span<Value> inputs) {
  if (request.decoded_job) jobs_[request.number] = std::move(request.decoded_job);
  const lops::Job& job = world::is_driver() ? *request.job : *jobs_.at(request.number);
  std::vector<Value> results = job.run(inputs, [&](const lops::Lop& lop, std::span<Value> arguments) {
    log_.begin(lop.where);
    if (lops::is_profiling) lops::note_run_on_ranks();
    return run_together(lop, arguments);
  });
  for (std::size_t i = 0; i < results.size(); ++i)
    if (const Value* part = distributed_part(results[i]))
      store_[request.first_result + static_cast<StoreId>(i)] = *part;
  return results;
}

std::vector<Value> Server::serve(Request& request, LoopShare loop_share) {
  log_.begin(request.to == Request::To::Spread ? lops::activity::loop_share : lops::activity::moving);
  std::vector<Value> results;
  world::share_failure([&] {
    std::vector<Value> inputs;
    inputs.reserve(request.inputs.size());
    for (Input& input : request.inputs) inputs.push_back(load(input));
    for (const StoreId id : request.frees) store_.erase(id);
    if (request.to == Request::To::Run) results = run(request, inputs);
    if (request.to == Request::To::Fetch) results = {fetch_for_driver(inputs[0], request.region)};
    if (request.to == Request::To::Spread) results = spread(inputs, loop_share);
    if (request.to == Request::To::Report) results = log_.gather();
  });
  world::meet();
  log_.end();
  return results;
}

int Server::serve_driver(LoopShare loop_share) {
  for (std::string message;;) try {
      world::announce(message);
      Request request;
      world::share_failure([&] { request = decode_request(message); });
      if (request.to == Request::To::Stop) return static_cast<int>(request.number);
      serve(request, loop_share);
    } catch (const world::Failure&) {  // The driver reports it.
    }
}

}  // namespace hoplop::mpi
