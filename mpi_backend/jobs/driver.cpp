#include "mpi_backend/jobs/driver.hpp"

#include "mpi_backend/blocked/blocked.hpp"
#include "mpi_backend/blocked/limits.hpp"
#include "mpi_backend/blocked/usage.hpp"
#include "mpi_backend/jobs/handle.hpp"
#include "mpi_backend/methods/dispatch.hpp"
#include "runtime/base/borrowed_cpus.hpp"
#include "runtime/base/parallel.hpp"

namespace hoplop::mpi {

namespace {

// A small slice is fetched with no job, and often from rows that are here already.
std::optional<Value> read_piece(const lops::Lop& lop, std::span<Value> inputs) {
  if (lop.name() == "[]=" || !lops::is_remote(inputs[0])) return std::nullopt;
  const Matrix& x = inputs[0].matrix();
  const Region region = sliced_region(*lop.op, inputs);
  if (is_worth_distributing(8 * static_cast<double>(cells_in(region)))) return std::nullopt;
  const Matrix piece = Handle::of(x).fetch_part(region);
  return lop.name() == "[]" ? Value(piece) : piece.at(0, 0);
}

}  // namespace

bool Driver::has_form(const lops::Lop& lop) const { return mpi::has_form(lop); }
void Driver::place(lops::Lop& lop) const { mpi::place(lop); }
bool Driver::wants(const lops::Lop& lop, std::span<const Value> inputs) const { return wants_ranks(lop, inputs); }

// Once its jobs have cost as much as collecting would, at most half of the time was wasted either way.
bool Driver::should_collect(const lops::Job& job, const Matrix& input) const {
  constexpr double latency_in_bytes = 20'000;
  const lops::Lop& first = job.listing.front();
  const double piece = (first.name() == "[]=" ? first.input_facts[1] : first.output_facts[0]).bytes();
  const double bytes = bytes_in(input), bytes_per_job = latency_in_bytes + (piece < bytes ? piece : 0);
  return !distributes_everything() && bytes <= replica_limit() && static_cast<double>(job.runs) * bytes_per_job > bytes;
}

// Ranks that have just had a request are still awake, and likely to get another before threads would have paid off.
void Driver::expect_local_work(Index cells) {
  constexpr Index many_cells = Index{1} << 20;
  if (cells >= many_cells || std::chrono::steady_clock::now() - last_request_ > std::chrono::milliseconds(2))
    borrow_cpus();
}

void Driver::free_later(StoreId id) {
  const std::lock_guard lock(frees_mutex_);
  frees_.push_back(id);
}

Input Driver::input_for_local(Matrix x) {
  const std::uint64_t version = x.version();
  if (const auto found = std::ranges::find(sent_, version, &Sent::version); found != sent_.end()) {
    sent_.splice(sent_.begin(), sent_, found);
    return {.by = Input::By::Store, .id = found->id, .value = found->is_scattered ? Value() : std::move(x)};
  }
  const double bytes = hops::Facts::of(x).bytes();
  const bool scatters = bytes > broadcast_limit();
  sent_.push_front({version, ++last_id_, scatters ? bytes / world::size() : bytes, scatters});
  return {scatters ? Input::By::Scatter : Input::By::Broadcast, last_id_, MatrixHeader::of(x), std::move(x)};
}

Input Driver::input_for(Value value) {
  constexpr Index most_cells_in_message = 1 << 12;
  if (lops::is_remote(value)) return {.by = Input::By::Store, .id = Handle::of(value.matrix()).id()};
  if (is_remote_frame(value)) return {.by = Input::By::Store, .id = FrameHandle::of(value.as<Frame>()).id()};
  if (value.is_matrix() && value.matrix().size() > most_cells_in_message)
    return input_for_local(std::move(value.matrix()));
  return {.value = std::move(value)};
}

void Driver::forget_old_copies() {
  constexpr std::size_t most_copies = 16;
  double bytes = 0;
  for (const Sent& sent : sent_) bytes += sent.bytes_per_rank;
  for (; sent_.size() > most_copies || (sent_.size() > 1 && bytes > 2 * broadcast_limit()); sent_.pop_back()) {
    bytes -= sent_.back().bytes_per_rank;
    free_later(sent_.back().id);
  }
}

std::vector<Value> Driver::submit(Request request, std::span<Value> inputs, LoopShare own_share) {
  if (inside_parallel_work()) throw std::logic_error("a distributed matrix was reached from parallel work");
  return_cpus();
  for (Value& input : inputs) request.inputs.push_back(input_for(std::move(input)));
  forget_old_copies();

  {
    const std::lock_guard lock(frees_mutex_);
    request.frees.swap(frees_);
  }
  std::string message = encode(request);
  world::announce(message);
  try {
    std::vector<Value> results = server_.serve(request, own_share);
    last_request_ = std::chrono::steady_clock::now();
    return results;
  } catch (const world::Failure& failure) {
    throw Error(failure.where, "{}", failure.message);
  }
}

std::vector<Value> Driver::submit(Request request, std::span<Value> inputs) {
  return submit(std::move(request), inputs, [](std::span<Value>, int, int) { return Value(); });
}

std::vector<Value> Driver::run(const lops::Job& job, std::span<Value> inputs) {
  ++job.runs;
  if (job.is_piecewise && job.lops.size() == 1)
    if (std::optional<Value> piece = read_piece(job.lops[0], inputs)) return {std::move(*piece)};
  const bool is_new = job.id == 0;
  if (is_new) job.id = ++last_id_;
  ++jobs_run_;
  const StoreId first_result = last_id_ + 1;
  last_id_ += std::ssize(job.results);
  std::vector<Value> results =
      submit({.number = job.id, .job = &job, .is_new_job = is_new, .first_result = first_result}, inputs);
  for (std::size_t i = 0; i < results.size(); ++i) {
    Value* part = distributed_part(results[i]);
    const StoreId id = first_result + static_cast<StoreId>(i);
    if (part && part->is_matrix()) {
      const Matrix& x = part->matrix();
      *part = Matrix(x.rows(), x.cols(), Ref<RemoteCells>(Ref<Handle>::make(*this, id, x)));
    } else if (part) {
      part->as_mutable<Frame>().remote = Ref<FrameHandle>::make(*this, id);
    }
  }
  return results;
}

Value Driver::fetch(StoreId id, Region region) {
  count_use("Collect");
  Request request{.to = Request::To::Fetch, .region = region};
  request.inputs = {{.by = Input::By::Store, .id = id}};
  Value x = std::move(submit(std::move(request))[0]);
  bytes_collected_ +=
      x.is_matrix() ? hops::Facts::of(x).bytes() : 8 * static_cast<double>(x.as<Frame>().rows() * x.as<Frame>().cols());
  return x;
}

std::vector<Value> Driver::spread(std::span<Value> inputs, LoopShare own_share) {
  count_use("Spread a parfor");
  ++jobs_run_;
  return submit({.to = Request::To::Spread}, inputs, own_share);
}

lops::ClusterProfile Driver::profile() {
  lops::ClusterProfile profile{.jobs = jobs_run_,
                               .collectives = world::traffic().collectives,
                               .status_checks = world::traffic().meetings,
                               .bytes_collected = bytes_collected_,
                               .uses = usage()};
  for (const Value& bytes : submit({.to = Request::To::Report}))
    bytes.text().copy(reinterpret_cast<char*>(&profile.ranks.emplace_back()), sizeof(lops::RankProfile));
  return profile;
}

void Driver::stop(int status) {
  std::string message = encode(Request{.to = Request::To::Stop, .number = status});
  world::announce(message);
}

}  // namespace hoplop::mpi
