#pragma once

#include <array>
#include <cstring>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "runtime/base/error.hpp"
#include "runtime/base/function_ref.hpp"
#include "runtime/base/index.hpp"

// The ranks and their collectives. All ranks make the same calls in the same order.
//
// Every collective opens with a meeting: a tiny Allreduce that says whether any rank has failed. A rank that fails
// goes straight to a meeting, which so matches whichever collective the others reach next, and all of them throw.
// Nothing can throw between a meeting and the end of its collective. Waiting at a meeting yields and then sleeps.
namespace hoplop::mpi::world {

bool was_launched();
void start();
void finish();

int rank();
int size();
inline bool is_driver() { return rank() == 0; }

// What all ranks throw once one has failed. It is no std::exception, so that nothing on its way takes it for its own.
struct Failure {
  std::string message;
  Location where = Location::Unknown;
};

// Runs `work`, and turns an exception that it throws on any rank into a Failure at everyone's next meeting.
void share_failure(FunctionRef<void()> work);

// Gives the sums of the ranks' terms.
using Terms = std::array<double, 3>;
Terms meet(Terms terms = {});
inline double sum(double term) { return meet({term})[0]; }

// The driver's message, on every rank. Idle ranks wait here, and it needs no meeting.
void announce(std::string& message);

using Bytes = std::span<std::byte>;
template <class T>
Bytes bytes_of(const T* items, Index count) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<std::byte*>(const_cast<T*>(items)), static_cast<std::size_t>(count) * sizeof(T)};
}

void broadcast(std::span<const Bytes> buffers, int root);

// Replaces the cells by their sums over the ranks.
void add_up(std::span<double> cells);

// Replaces the packet by the merge of all ranks' packets, in the order of the ranks. `merge` must not throw.
using Merge = FunctionRef<void(std::byte* earlier, const std::byte* later)>;
void combine(Bytes packet, Merge merge);

template <class T, class MergeItems>
void combine_each(std::span<T> items, const MergeItems& merge) {
  combine(bytes_of(items.data(), std::ssize(items)), [&](std::byte* earlier, const std::byte* later) {
    for (std::size_t i = 0; i < items.size(); ++i)
      merge(reinterpret_cast<T*>(earlier)[i], reinterpret_cast<const T*>(later)[i]);
  });
}

template <class T, class MergeItems>
T combined(T item, const MergeItems& merge) {
  combine_each(std::span(&item, 1), merge);
  return item;
}

// Rank r supplies the items from `cuts[r]` to `cuts[r + 1]`, in their place, and gets all others.
void concatenate(std::byte* items, std::size_t item_bytes, std::span<const Index> cuts);

void gather_bytes(Bytes own, std::byte* all);
// Every rank's item.
template <class T>
std::vector<T> gather(const T& item) {
  std::vector<T> all(size());
  gather_bytes(bytes_of(&item, 1), bytes_of(all.data(), 0).data());
  return all;
}

void deal_bytes(Bytes outgoing, std::byte* incoming);
// Sends item r to rank r, and gives the item that each rank sent here.
template <class T>
std::vector<T> deal(const std::vector<T>& outgoing) {
  std::vector<T> incoming(size());
  deal_bytes(bytes_of(outgoing.data(), size()), bytes_of(incoming.data(), 0).data());
  return incoming;
}

struct Parcel {
  int peer;
  Bytes bytes;
};
// Between two ranks, the sends and the receives must agree in order and size.
void transfer(std::span<const Parcel> sends, std::span<const Parcel> receives);

// The items of the ranks that share this machine.
void gather_on_machine(Bytes own, FunctionRef<void(const std::byte*)> visit);

// What this rank has done so far.
struct Traffic {
  double bytes_sent = 0;  // Its share of each collective, counted once.
  Index collectives = 0;  // Meetings aside.
  Index meetings = 0;
  double seconds_waited = 0;  // At meetings.
};
Traffic& traffic();

}  // namespace hoplop::mpi::world
