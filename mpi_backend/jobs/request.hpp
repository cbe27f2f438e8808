#pragma once

#include "lops/job.hpp"
#include "mpi_backend/transport/parcels.hpp"
#include "runtime/reorganize/indexing.hpp"

namespace hoplop::mpi {

// Names a matrix that the ranks keep between jobs.
using StoreId = std::int64_t;

// How the ranks come by one input.
struct Input {
  enum class By : std::uint8_t {
    Message,    // `value` is in the request.
    Store,      // They keep it under `id`.
    Broadcast,  // The driver's matrix follows the request, and they keep a copy under `id`...
    Scatter,    // ...or each a band.
  };

  By by = By::Message;
  StoreId id = 0;
  MatrixHeader header;
  Value value;  // On the driver, also a matrix that the other ranks get or keep a copy of.
};

// One message from the driver to all ranks.
struct Request {
  enum class To : std::uint8_t {
    Run,     // Job `number`, on the inputs. Result i, if distributed, is kept under `first_result` + i.
    Fetch,   // The `region` of the input, for the driver.
    Spread,  // The iterations of a parfor.
    Report,  // The numbers for -stats.
    Stop,    // With the exit status `number`.
  };

  To to = To::Run;
  std::int64_t number = 0;
  const lops::Job* job = nullptr;  // On the driver. It is sent only if it is new, and arrives as `decoded_job`.
  bool is_new_job = false;
  std::unique_ptr<lops::Job> decoded_job;
  std::vector<Input> inputs;
  std::vector<StoreId> frees;  // They take effect once the inputs are loaded, so a last use may work in place.
  StoreId first_result = 0;
  Region region;
};

// For processes of the same program, so these are no file formats.  Values must hold no remote matrices.
std::string encode(const Request& request);
Request decode_request(const std::string& message);
std::string encode(const Value& value);
Value decode_value(const std::string& message);

}  // namespace hoplop::mpi
