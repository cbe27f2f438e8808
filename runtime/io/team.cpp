#include "runtime/io/team.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/base/error.hpp"

namespace hoplop {
namespace {

// The last byte of every message. A failure thus meets whichever exchange the others reach next.
constexpr char fine = '+';
constexpr char failed = '!';

}  // namespace

Extent Team::share_of(Index count) const {
  const Index each = ceil_div(count, size_);
  return {std::min(count, rank_ * each), std::min(count, (rank_ + 1) * each)};
}

void Team::together(FunctionRef<void()> work) {
  if (is_alone()) return work();
  failure_is_shared_ = false;
  try {
    work();
  } catch (const std::exception& failure) {
    if (failure_is_shared_) throw;
    send(std::vector<std::string>(size_, failure.what()), failed);
  }
  gather({});
}

std::vector<std::string> Team::send(std::vector<std::string> messages, char status) {
  for (std::string& message : messages) message += status;
  messages = all_to_all(std::move(messages));
  for (std::string& message : messages) {
    failure_is_shared_ = message.back() == failed;
    message.pop_back();
    if (failure_is_shared_) throw Error("{}", message);
  }
  return messages;
}

std::vector<std::string> Team::exchange(std::vector<std::string> messages) { return send(std::move(messages), fine); }

std::vector<std::string> Team::gather(const std::string& message) {
  return exchange(std::vector<std::string>(size_, message));
}

Index Team::sum(Index term) {
  const std::vector<Index> terms = concatenate<Index>({term});
  return std::accumulate(terms.begin(), terms.end(), Index{0});
}

Index Team::sum_before(Index term) {
  const std::vector<Index> terms = concatenate<Index>({term});
  return std::accumulate(terms.begin(), terms.begin() + rank_, Index{0});
}

}  // namespace hoplop
