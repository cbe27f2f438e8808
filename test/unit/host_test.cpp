#include "runtime/base/host.hpp"

#include <unistd.h>

#include <catch2/catch.hpp>
#include <cmath>
#include <filesystem>
#include <fstream>

namespace hoplop {
namespace {

// Stands in for /sys/fs/cgroup.
class Mounts {
 public:
  Mounts(std::initializer_list<std::pair<const char*, const char*>> files) {
    for (const auto& [name, text] : files) {
      std::filesystem::create_directories((root_ / name).parent_path());
      std::ofstream(root_ / name) << text << '\n';
    }
  }
  ~Mounts() { std::filesystem::remove_all(root_); }

  double memory(std::string_view membership) const { return cgroup_memory_limit(membership, root_.native()); }
  double cpus(std::string_view membership) const { return cgroup_cpu_limit(membership, root_.native()); }

 private:
  std::filesystem::path root_ = std::filesystem::temp_directory_path() / ("hoplop-cgroups-" + std::to_string(getpid()));
};

TEST_CASE("the tightest cgroup of version 2 binds, be it an ancestor") {
  const Mounts mounts = {{"job/memory.max", "4000"},       {"job/cpu.max", "150000 100000"},
                         {"job/step/memory.max", "max"},   {"job/step/cpu.max", "max 100000"},
                         {"job/slow/memory.high", "3000"}, {"free/memory.max", "max"}};
  CHECK(mounts.memory("0::/job/step\n") == 4000);
  CHECK(mounts.memory("0::/job/slow\n") == 3000);
  CHECK(mounts.cpus("0::/job/step\n") == 1.5);
  CHECK(std::isinf(mounts.memory("0::/free\n")));
  CHECK(std::isinf(mounts.cpus("0::/\n")));
  CHECK(std::isinf(mounts.memory("")));
}

TEST_CASE("cgroups of version 1 are found by their controllers") {
  const Mounts mounts = {{"memory/job/memory.limit_in_bytes", "5000"},
                         {"cpu,cpuacct/job/cpu.cfs_quota_us", "200000"},
                         {"cpu,cpuacct/job/cpu.cfs_period_us", "50000"},
                         {"cpu,cpuacct/cpu.cfs_quota_us", "-1"}};
  const std::string_view membership = "5:cpuset:/other\n4:memory:/job\n3:cpu,cpuacct:/job\n0::/\n";
  CHECK(mounts.memory(membership) == 5000);
  CHECK(mounts.cpus(membership) == 4);
}

TEST_CASE("a container sees its own cgroup at the root of the mount") {
  const Mounts mounts = {{"memory.max", "2000"}, {"memory/memory.limit_in_bytes", "1000"}};
  CHECK(mounts.memory("0::/\n") == 2000);
  CHECK(mounts.memory("4:memory:/docker/0123abcd\n") == 1000);
}

}  // namespace
}  // namespace hoplop
