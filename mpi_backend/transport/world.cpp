#include "mpi_backend/transport/world.hpp"

#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstdlib>
#include <thread>

#include "runtime/base/budget.hpp"
#include "runtime/base/buffer.hpp"

namespace hoplop::mpi::world {
namespace {

using Clock = std::chrono::steady_clock;

// MPI counts in ints.
constexpr std::size_t most_bytes_at_once = std::size_t{1} << 30;

int own_rank = 0;
int rank_count = 1;
Traffic so_far;

// The merge of the `combine` in progress, since MPI passes its callbacks no context.
struct Combining {
  Merge merge;
  Bytes scratch;
};
const Combining* combining = nullptr;
MPI_Op merge_op;

void merge_packets(void* earlier, void* later, int* /*unused*/, MPI_Datatype* /*unused*/) {
  const Bytes scratch = combining->scratch;
  std::memcpy(scratch.data(), earlier, scratch.size());
  combining->merge(scratch.data(), static_cast<const std::byte*>(later));
  std::memcpy(later, scratch.data(), scratch.size());
}

class Datatype {
 public:
  explicit Datatype(std::size_t bytes) {
    MPI_Type_contiguous(static_cast<int>(bytes), MPI_BYTE, &type_);
    MPI_Type_commit(&type_);
  }
  Datatype(const Datatype&) = delete;
  ~Datatype() { MPI_Type_free(&type_); }
  MPI_Datatype get() const { return type_; }

 private:
  MPI_Datatype type_;
};

// MPI's own wait spins. This one soon offers its core to others, and after a while sleeps for a small share of the
// time that it has already waited.
double wait_politely(MPI_Request& request) {
  using namespace std::chrono_literals;
  const Clock::time_point start = Clock::now();
  for (Clock::duration waited{};; waited = Clock::now() - start) {
    for (int tries = 0, done = 0; tries < 8; ++tries) {
      MPI_Test(&request, &done, MPI_STATUS_IGNORE);
      if (done) return std::chrono::duration<double>(waited).count();
    }
    if (waited > 2ms)
      std::this_thread::sleep_for(std::min<Clock::duration>(waited / 32, 1ms));
    else if (waited > 20us)
      std::this_thread::yield();
  }
}

template <class Visit>
void for_each_chunk(Bytes bytes, const Visit& visit) {
  for (std::size_t done = 0; done < bytes.size(); done += most_bytes_at_once)
    visit(bytes.data() + done, static_cast<int>(std::min(most_bytes_at_once, bytes.size() - done)));
}

void send_from(int root, Bytes bytes) {
  for_each_chunk(bytes, [&](std::byte* chunk, int count) { MPI_Bcast(chunk, count, MPI_BYTE, root, MPI_COMM_WORLD); });
}

// The message of the lowest rank that failed.
[[noreturn]] void throw_first_failure(const Failure* own) {
  int first = own ? own_rank : rank_count;
  MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  Failure failure = own ? *own : Failure{};
  std::size_t length = failure.message.size();
  send_from(first, bytes_of(&length, 1));
  failure.message.resize(length);
  send_from(first, bytes_of(failure.message.data(), std::ssize(failure.message)));
  send_from(first, bytes_of(&failure.where, 1));
  if (failure.message.starts_with("out of memory")) failure.message += fmt::format(" (on rank {})", first);
  throw Failure(std::move(failure));
}

Terms meet_with(const Failure* own, Terms terms) {
  std::array<double, 4> all = {terms[0], terms[1], terms[2], own ? 1.0 : 0.0};
  MPI_Request request;
  MPI_Iallreduce(MPI_IN_PLACE, all.data(), all.size(), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
  so_far.seconds_waited += wait_politely(request);
  ++so_far.meetings;
  if (all[3] != 0) throw_first_failure(own);
  return {all[0], all[1], all[2]};
}

void open_collective(std::size_t bytes_sent) {
  meet();
  ++so_far.collectives;
  so_far.bytes_sent += static_cast<double>(bytes_sent);
}

std::size_t total_size(std::span<const Parcel> parcels) {
  std::size_t total = 0;
  for (const Parcel& parcel : parcels) total += parcel.bytes.size();
  return total;
}

}  // namespace

bool was_launched() {
  return std::getenv("OMPI_COMM_WORLD_SIZE") || std::getenv("PMIX_RANK") || std::getenv("PMI_RANK");
}

void start() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
  MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
  MPI_Op_create(merge_packets, false, &merge_op);
}

void finish() {
  MPI_Op_free(&merge_op);
  MPI_Finalize();
}

int rank() { return own_rank; }
int size() { return rank_count; }
Traffic& traffic() { return so_far; }

void share_failure(FunctionRef<void()> work) {
  Failure own;
  try {
    return work();
  } catch (const Error& error) {
    own = {error.what(), error.where()};
  } catch (const std::bad_alloc& failure) {
    own = {message_of(failure)};
  } catch (const std::exception& error) {
    own = {fmt::format("internal error on rank {}: {}", own_rank, error.what())};
  }
  meet_with(&own, {});
}

Terms meet(Terms terms) { return meet_with(nullptr, terms); }

void announce(std::string& message) {
  // Most messages fit beside their length.
  struct {
    std::size_t length;
    char start[504];
  } head{message.size(), {}};
  message.copy(head.start, sizeof head.start);
  MPI_Request request;
  MPI_Ibcast(&head, sizeof head, MPI_BYTE, 0, MPI_COMM_WORLD, &request);
  wait_politely(request);
  if (is_driver()) so_far.bytes_sent += static_cast<double>(head.length);
  const std::size_t known = std::min(head.length, sizeof head.start);
  message.resize(head.length);
  std::memcpy(message.data(), head.start, known);
  send_from(0, bytes_of(message.data() + known, static_cast<Index>(head.length - known)));
}

void broadcast(std::span<const Bytes> buffers, int root) {
  std::size_t total = 0;
  for (const Bytes buffer : buffers) total += buffer.size();
  open_collective(own_rank == root ? total : 0);
  for (const Bytes buffer : buffers) send_from(root, buffer);
}

void add_up(std::span<double> cells) {
  open_collective(cells.size_bytes());
  for_each_chunk(std::as_writable_bytes(cells), [](std::byte* chunk, int bytes) {
    MPI_Allreduce(MPI_IN_PLACE, chunk, bytes / int{sizeof(double)}, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  });
}

void combine(Bytes packet, Merge merge) {
  if (packet.size() > INT_MAX) throw Error("the partial results of the ranks are larger than 2 GB each");
  if (packet.empty()) return;
  Buffer<std::byte> scratch(std::ssize(packet));
  const Combining now{merge, {scratch.data(), packet.size()}};
  open_collective(packet.size());
  combining = &now;
  MPI_Allreduce(MPI_IN_PLACE, packet.data(), 1, Datatype(packet.size()).get(), merge_op, MPI_COMM_WORLD);
  combining = nullptr;
}

void concatenate(std::byte* items, std::size_t item_bytes, std::span<const Index> cuts) {
  const auto part = [&](int r) {
    return bytes_of(items + cuts[r] * item_bytes, (cuts[r + 1] - cuts[r]) * static_cast<Index>(item_bytes));
  };
  std::vector<int> counts(rank_count), starts(rank_count);
  open_collective(part(own_rank).size());
  if (cuts.back() * item_bytes > INT_MAX) {
    for (int r = 0; r < rank_count; ++r) send_from(r, part(r));
    return;
  }
  for (int r = 0; r < rank_count; ++r) {
    counts[r] = static_cast<int>(part(r).size());
    starts[r] = static_cast<int>(part(r).data() - items);
  }
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, items, counts.data(), starts.data(), MPI_BYTE, MPI_COMM_WORLD);
}

void gather_bytes(Bytes own, std::byte* all) {
  const auto count = static_cast<int>(own.size());
  open_collective(own.size());
  MPI_Allgather(own.data(), count, MPI_BYTE, all, count, MPI_BYTE, MPI_COMM_WORLD);
}

void deal_bytes(Bytes outgoing, std::byte* incoming) {
  const auto count = static_cast<int>(outgoing.size() / rank_count);
  open_collective(outgoing.size());
  MPI_Alltoall(outgoing.data(), count, MPI_BYTE, incoming, count, MPI_BYTE, MPI_COMM_WORLD);
}

void transfer(std::span<const Parcel> sends, std::span<const Parcel> receives) {
  std::vector<MPI_Request> requests;
  requests.reserve(sends.size() + receives.size() + (total_size(sends) + total_size(receives)) / most_bytes_at_once);
  open_collective(total_size(sends));
  for (const Parcel& parcel : receives)
    for_each_chunk(parcel.bytes, [&](std::byte* chunk, int count) {
      MPI_Irecv(chunk, count, MPI_BYTE, parcel.peer, 0, MPI_COMM_WORLD, &requests.emplace_back());
    });
  for (const Parcel& parcel : sends)
    for_each_chunk(parcel.bytes, [&](std::byte* chunk, int count) {
      MPI_Isend(chunk, count, MPI_BYTE, parcel.peer, 0, MPI_COMM_WORLD, &requests.emplace_back());
    });
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

void gather_on_machine(Bytes own, FunctionRef<void(const std::byte*)> visit) {
  MPI_Comm machine;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int neighbours = 0;
  MPI_Comm_size(machine, &neighbours);
  std::vector<std::byte> all(neighbours * own.size());
  const auto count = static_cast<int>(own.size());
  MPI_Allgather(own.data(), count, MPI_BYTE, all.data(), count, MPI_BYTE, machine);
  MPI_Comm_free(&machine);
  for (int i = 0; i < neighbours; ++i) visit(all.data() + i * own.size());
}

}  // namespace hoplop::mpi::world
