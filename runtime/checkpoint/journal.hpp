#pragma once

#include <mutex>
#include <set>

#include "runtime/checkpoint/snapshot.hpp"
#include "runtime/io/observer.hpp"

namespace hoplop::checkpoint {

// Follows the script's files while it lives, so that a resumed run finds them as they were at its checkpoint.
//
// It stamps what the script reads, and what it writes over that. Before the script replaces such a data set, it keeps
// the old one in the checkpoint folder, once for each epoch: the time from checkpoint n to the next is epoch n.
class Journal final : public io::FileObserver {
 public:
  // `job` tells this script and its arguments from any that used the folder before.
  Journal(std::string folder, Checksum job);
  Journal(const Journal&) = delete;
  ~Journal() override;

  void before_read(const std::string& path) override;
  void before_replace(const std::string& path, const std::string& staged) override;
  void after_replace(const std::string& path) override;

  // Waits until the disk has what the script wrote.
  void sync_written();
  // For a checkpoint: does that, and gives what the script has read.
  const SavedInputs& settle();
  void begin_epoch(Index number) { epoch_ = number; }
  // Drops the old data sets but for those of these epochs.
  void keep_epochs(Extent kept) const;

  // An input that someone else has changed since checkpoint `number`, if there is one.
  std::optional<std::string> changed_input(Index number, const SavedInputs& inputs) const;
  // Puts back what the script has replaced since that checkpoint, gives those paths, and goes on from there.
  std::vector<std::string> go_back_to(Index number, SavedInputs inputs);

  // Another rank that runs iterations of a parfor keeps a journal of its own, for the driver's to take in afterwards.
  std::string brief_for_rank() const;
  explicit Journal(std::string_view brief);
  std::string report_to_driver();
  void take_in(std::string_view report);

 private:
  struct Kept;
  std::vector<Kept> kept_since(Index number) const;
  std::string folder_for(const std::string& path) const;

  std::string folder_;
  Checksum job_ = 0;
  Index epoch_ = 0;
  std::mutex mutex_;
  SavedInputs inputs_;
  SavedInputs briefed_;            // What the driver knew already.
  std::set<std::string> written_;  // Since the last checkpoint.
};

// The journal of this process; null if it keeps none.
Journal* journal();

}  // namespace hoplop::checkpoint
