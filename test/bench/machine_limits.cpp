// Prints how fast this machine can read memory and multiply, on one thread and on all.

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <thread>
#include <vector>

namespace {

// The compiler splits it where the processor's vectors are narrower.
using Pack = double __attribute__((vector_size(64)));
constexpr int lanes = sizeof(Pack) / sizeof(double);

std::atomic<double> sink;  // Keeps the work from being optimized away.

template <class Work>
double best_seconds(unsigned threads, const Work& work) {
  double best = 1e9;
  for (int attempt = 0; attempt < 9; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::jthread> team;
    for (unsigned thread = 0; thread < threads; ++thread) team.emplace_back([&, thread] { sink = work(thread); });
    team.clear();
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

double bytes_per_second(unsigned threads) {
  const std::vector<Pack> packs(std::size_t{1} << 24, Pack{1});
  const std::size_t share = packs.size() / threads / 2;
  const double seconds = best_seconds(threads, [&](unsigned thread) {
    const Pack* first = &packs[2 * share * thread];
    Pack sum{};
    for (std::size_t i = 0; i < share; ++i) sum += first[i] + first[share + i];
    double total = 0;
    for (int lane = 0; lane < lanes; ++lane) total += sum[lane];
    return total;
  });
  return static_cast<double>(packs.size() * sizeof(Pack)) / seconds;
}

double flops_per_second(unsigned threads) {
  constexpr int chains = 12, rounds = 20'000'000;
  const double seconds = best_seconds(threads, [](unsigned /*unused*/) {
    const double factor = 1 / (2 + std::abs(sink.load()));
    std::array<Pack, chains> sums{};
    for (int chain = 0; chain < chains; ++chain) sums[chain] += chain;
    for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
      for (Pack& sum : sums) sum = sum * factor + 1.0;
    }
    double total = 0;
    for (const Pack& sum : sums)
      for (int lane = 0; lane < lanes; ++lane) total += sum[lane];
    return total;
  });
  return 2.0 * lanes * chains * rounds * threads / seconds;
}

}  // namespace

int main() {
  for (const unsigned threads : {1U, std::thread::hardware_concurrency()})
    std::printf("threads: %u, GB/s: %.0f, GFLOP/s: %.0f\n", threads, bytes_per_second(threads) / 1e9,
                flops_per_second(threads) / 1e9);
}
