#pragma once

#include <string>

namespace hoplop::io {

// Hears of the data sets that this process reads or writes alone, or as the leader of a team. Any thread may call it.
// Devices and pipes are left out.
class FileObserver {
 public:
  virtual ~FileObserver() = default;

  virtual void before_read(const std::string& path) = 0;
  // The new data set is whole, at `staged`.
  virtual void before_replace(const std::string& path, const std::string& staged) = 0;
  virtual void after_replace(const std::string& path) = 0;
};

inline FileObserver* file_observer = nullptr;

}  // namespace hoplop::io
