#pragma once

#include <atomic>
#include <list>
#include <map>
#include <mutex>

#include "interpreter/code/knowledge.hpp"

// A route is the code for one way through a step: the guards of a plan, less those that are known to hold, its
// instructions, and the step's exit. Routes are made when a Jump is first taken, and then linked to it. After a few
// iterations, a loop so runs from route to route with next to no guards.
namespace hoplop {

struct Edge;
struct Function;
struct Step;
struct Entrance;

struct Destination {
  const Step* step = nullptr;
  std::size_t statement = 0;
  Knowledge knowledge;
  const Edge* edge = nullptr;   // That leads there; null within a step.
  Entrance* retries = nullptr;  // Set if guards have failed: the Jump leads to the next route of this entrance.
};

struct Route {
  std::vector<Instruction> instructions;
  std::list<Destination> destinations;
};

// The routes that start at one statement with the same knowledge. Each one's failing guards lead to the next.
struct Entrance {
  Knowledge knowledge;
  std::list<Route> routes;
};

// All routes through one step. Several threads may run and extend them at once.
class Routes {
 public:
  // The Start of a route for a run about which nothing is known.
  const Instruction* start(const Function& function, const Step& step, const Value* frame) {
    const Instruction* known = start_.load(std::memory_order_acquire);
    return known ? known : link_start(function, step, frame);
  }

  // The Start of a route for a Jump to this step. Planning may throw an Error.
  const Instruction* link(const Function& function, const Instruction& jump, const Value* frame);

 private:
  const Instruction* link_start(const Function& function, const Step& step, const Value* frame);
  Entrance& entrance_for(const Destination& destination);
  const Instruction* add_route(const Function& function, const Destination& to, Entrance& entrance, const Value* frame);

  std::atomic<const Instruction*> start_ = nullptr;
  std::mutex mutex_;
  std::map<std::size_t, std::list<Entrance>> entrances_;  // By statement.
  std::map<const lops::Plan*, std::vector<Instruction>> selected_;
};

}  // namespace hoplop
