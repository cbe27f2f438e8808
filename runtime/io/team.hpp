#pragma once

#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "runtime/base/function_ref.hpp"
#include "runtime/base/index.hpp"

namespace hoplop {

// The processes that read, write or encode one table together, each holding a band of its rows. All of them make
// the same calls in the same order. A plain Team is one process alone; a subclass supplies the transport.
class Team {
 public:
  Team() = default;
  Team(int rank, int size) : rank_(rank), size_(size) {}
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  virtual ~Team() = default;

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_alone() const { return size_ == 1; }
  bool leads() const { return rank_ == 0; }

  // This member's part of 0..count, and the member whose part holds `i`.
  Extent share_of(Index count) const;
  int owner_of(Index i, Index count) const { return static_cast<int>(i / ceil_div(count, size_)); }

  // Runs `work`, which may make the calls below. If it throws on any member, all throw that Error: none waits.
  void together(FunctionRef<void()> work);

  // Sends message k to member k, and returns what each member sent here.
  std::vector<std::string> exchange(std::vector<std::string> messages);
  std::vector<std::string> gather(const std::string& message);
  // The items of all members, in the order of their ranks.
  template <class T>
  std::vector<T> concatenate(std::vector<T> items);
  Index sum(Index term);
  // The sum of the terms of the members before this one.
  Index sum_before(Index term);

 protected:
  // As `exchange`. It is called on the thread that called `together`, and is the only collective in use.
  virtual std::vector<std::string> all_to_all(std::vector<std::string> messages) { return messages; }

 private:
  std::vector<std::string> send(std::vector<std::string> messages, char status);

  int rank_ = 0;
  int size_ = 1;
  bool failure_is_shared_ = false;
};

// Plain values as the bytes of a message, and back.
template <class T>
void append_bytes(std::string& message, std::span<const T> items) {
  static_assert(std::is_trivially_copyable_v<T>);
  message.append(reinterpret_cast<const char*>(items.data()), items.size_bytes());
}

template <class T>
void append_item(std::string& message, const T& item) {
  append_bytes<T>(message, {&item, 1});
}

inline void append_text(std::string& message, std::string_view text) {
  append_item(message, text.size());
  message += text;
}

template <class T>
T take_item(std::string_view& message) {
  T item;
  std::memcpy(&item, message.data(), sizeof item);
  message.remove_prefix(sizeof item);
  return item;
}

inline std::string_view take_text(std::string_view& message) {
  const auto size = take_item<std::size_t>(message);
  message.remove_prefix(size);
  return {message.data() - size, size};
}

template <class T>
void append_items(std::vector<T>& items, std::string_view message) {
  const std::size_t before = items.size();
  items.resize(before + message.size() / sizeof(T));
  if (!message.empty()) std::memcpy(static_cast<void*>(items.data() + before), message.data(), message.size());
}

template <class T>
std::vector<T> Team::concatenate(std::vector<T> items) {
  if (is_alone()) return items;
  std::string message;
  append_bytes<T>(message, items);
  items.clear();
  for (const std::string& received : gather(message)) append_items(items, received);
  return items;
}

}  // namespace hoplop
