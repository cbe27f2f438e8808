#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "hops/block.hpp"

namespace hoplop::hops {

using HopId = std::int32_t;
constexpr HopId no_hop = -1;

// A high-level operator: what to compute, with no word on how or where.
struct Hop {
  enum class Is : std::uint8_t {
    Literal,  // The value is `facts.sample`.
    Read,     // The variable in `slot`, as it is when the plan starts.
    Hoisted,  // The value number `slot` among those computed once for the loop around the block.
    Call,
  };

  Is is = Is::Call;
  const Operator* op = nullptr;
  std::vector<HopId> inputs;
  Slot slot = no_slot;
  Location where = Location::Unknown;
  Facts facts;

  bool pure = true;        // Equal inputs give an equal result, and nothing else happens.
  bool may_fail = false;   // Unless this is ruled out, the hop runs even if unused, and in order with the effects.
  bool invariant = false;  // It has the same value on every iteration of the loop around the block.

  bool calls(std::string_view name) const { return op && op->name() == name; }
  bool has_effect() const { return op && op->def().effect >= Effect::Ordered; }
};

struct Write {
  Slot slot;
  HopId value;
};

// The work of some consecutive statements. Hops stand in program order, so each comes after its inputs.
struct Dag {
  std::vector<Hop> hops;
  std::vector<Write> writes;    // The variables that are set when the statements are done.
  std::vector<HopId> required;  // Hops that run for their effect or their error.
  std::vector<std::string_view> rules_fired;
  bool relies_on_exact_sizes = false;

  const Hop& operator[](HopId id) const { return hops[id]; }
  HopId size() const { return static_cast<HopId>(hops.size()); }

  HopId add(Hop hop);
  HopId add_literal(Value value);
  // Works out the call's facts, and whether it is pure, safe and invariant.
  HopId add_call(const Operator& op, std::vector<HopId> inputs, Location where);

  // How often each hop is an input or is written.
  std::vector<int> count_uses() const;
  // Drops the hops that nothing needs.
  void remove_dead_hops();

  // Worst-case bytes while this hop runs: its inputs, its temporaries and its result.
  double memory_estimate(HopId id) const;
};

}  // namespace hoplop::hops
