#pragma once

#include "mpi_backend/transport/parcels.hpp"
#include "runtime/io/team.hpp"

namespace hoplop::mpi {

class AllRanks final : public Team {
 public:
  AllRanks() : Team(world::rank(), world::size()) {}

 protected:
  // A team would answer a fault in here with another exchange, while the other ranks are in the middle of this one.
  std::vector<std::string> all_to_all(std::vector<std::string> messages) override {
    world::share_failure([&] { messages = mpi::exchange(std::move(messages)); });
    return messages;
  }
};

}  // namespace hoplop::mpi
