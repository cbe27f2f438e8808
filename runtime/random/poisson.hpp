#pragma once

#include <optional>

#include "runtime/random/well.hpp"

namespace hoplop {

// Poisson variates, drawn as SystemDS draws them.
class PoissonStream {
 public:
  PoissonStream(double mean, std::int64_t seed);

  double next();

 private:
  double by_products();
  double by_rejection();
  bool accepts(double y, double log_height, bool below_mode) const;
  double normal();
  double exponential();

  Well source_;
  std::optional<double> spare_normal_;
  // The mean is split into a whole part for rejection, which is 0 for small means, and a rest for products.
  double whole_;
  double rest_;
  double product_bound_;
  // The envelope of the rejection method: a normal body up to `reach_` past the mode, then an exponential tail.
  double reach_ = 0;
  double body_share_ = 0;
  double tail_share_ = 0;
};

}  // namespace hoplop
