#include "hops/rewrite/product_chain.hpp"

#include <algorithm>

namespace hoplop::hops {
namespace {

constexpr std::size_t longest_chain = 24;

// The size and the expected density of a factor or of a partial product, and the multiply-adds that it has taken.
struct Estimate {
  double rows = 0, cols = 0, density = 1, cost = 0;
};

Estimate times(const Estimate& a, const Estimate& b) {
  const double terms_per_cell = a.cols * a.density * b.density;
  const double density = std::min(1.0, a.density < 1 && b.density < 1 ? terms_per_cell : 1.0);
  return {a.rows, b.cols, density, a.cost + b.cost + a.rows * b.cols * (terms_per_cell + 4 * density)};
}

class Chain {
 public:
  explicit Chain(DagBuilder& builder) : builder_(builder) {}

  HopId reorder(HopId last) {
    const double as_written = collect(last, true).cost;
    if (!usable_ || factors_.size() < 3) return last;
    find_best_splits();
    if (best_[0].back().cost > 0.5 * as_written) return last;
    builder_.note_rule("product-chain-order");
    const Location where = builder_[last].where;
    // Where NaN or an infinity is about, the order shows in the result, so then the chain is run again as written.
    std::vector<HopId> inputs = {build(0, factors_.size() - 1, where), builder_.literal(postfix_)};
    for (const Factor& factor : factors_) inputs.push_back(factor.hop);
    return builder_.call("unless not finite", std::move(inputs), where);
  }

 private:
  struct Factor {
    HopId hop;
    bool transposed;
    Estimate estimate;
  };

  Estimate collect(HopId id, bool is_last, bool transposed = false) {
    const Hop& hop = builder_[id];
    const bool inner = hop.op && hop.op->def().product && !transposed && (is_last || builder_.can_absorb(id));
    if (inner && ++products_ < longest_chain) {
      const Estimate left = collect(hop.inputs[0], false, hop.op->def().product->left);
      const Estimate right = collect(hop.inputs[1], false, hop.op->def().product->right);
      usable_ &= left.cols == right.rows;
      postfix_ += '*';
      return times(left, right);
    }
    usable_ &= hop.facts.is_matrix() && hop.facts.has_shape();
    Estimate estimate{static_cast<double>(hop.facts.rows), static_cast<double>(hop.facts.cols),
                      hop.facts.sparse ? hop.facts.density() : 1};
    if (transposed) std::swap(estimate.rows, estimate.cols);
    postfix_ += transposed ? 't' : 'x';
    return factors_.emplace_back(Factor{id, transposed, estimate}).estimate;
  }

  void find_best_splits() {
    const std::size_t n = factors_.size();
    best_.assign(n, std::vector<Estimate>(n, {.cost = infinity}));
    split_.assign(n, std::vector<std::size_t>(n));
    for (std::size_t first = n; first-- > 0;) {
      best_[first][first] = factors_[first].estimate;
      for (std::size_t last = first + 1; last < n; ++last)
        for (std::size_t split = first; split < last; ++split) {
          const Estimate candidate = times(best_[first][split], best_[split + 1][last]);
          if (candidate.cost >= best_[first][last].cost) continue;
          best_[first][last] = candidate;
          split_[first][last] = split;
        }
    }
  }

  HopId build(std::size_t first, std::size_t last, Location where) {
    if (first == last) {
      const Factor& factor = factors_[first];
      return factor.transposed ? builder_.call("t", {factor.hop}, where) : factor.hop;
    }
    const std::size_t split = split_[first][last];
    return builder_.call("%*%", {build(first, split, where), build(split + 1, last, where)}, where);
  }

  DagBuilder& builder_;
  std::vector<Factor> factors_;
  std::string postfix_;
  std::size_t products_ = 0;
  bool usable_ = true;
  std::vector<std::vector<Estimate>> best_;
  std::vector<std::vector<std::size_t>> split_;
};

}  // namespace

HopId in_cheapest_order(DagBuilder& builder, HopId last) { return Chain(builder).reorder(last); }

}  // namespace hoplop::hops
