#include "hops/ops/random_ops.hpp"

#include <strings.h>

#include <cmath>

#include "hops/ops/cell_ops.hpp"
#include "hops/ops/groups.hpp"

namespace hoplop::hops {
namespace {

enum RandParameter : std::size_t { Rows, Cols, Min, Max, Sparsity, Pdf, Lambda, Seed };

Density density_named(const std::string& name) {
  if (strcasecmp(name.c_str(), "uniform") == 0) return Density::Uniform;
  if (strcasecmp(name.c_str(), "normal") == 0) return Density::Normal;
  if (strcasecmp(name.c_str(), "poisson") == 0) return Density::Poisson;
  throw Error(R"(the pdf of rand must be "uniform", "normal" or "poisson", but it is "{}")", name);
}

Facts rand_shape(Inputs in) {
  Facts facts = Facts::dense(in[Rows].integer(), in[Cols].integer());
  const Value& sparsity = in[Sparsity].sample;
  if (!facts.has_shape() || !sparsity.is_number() || !(sparsity.number() >= 0 && sparsity.number() < 1)) return facts;
  // The count is random, but all but never passes its mean by six deviations.
  const double mean = sparsity.number() * facts.cells();
  facts.nonzeros = mean == 0 ? 0 : std::min(facts.cells(), mean + 6 * std::sqrt(mean) + 6);
  facts.sparse = Matrix::prefers_sparse(facts.rows, facts.cols, mean);
  return facts;
}

Value rand(Args& args) {
  const RandomSpec spec = random_spec(args);
  return kernels::random_rows(spec, {0, spec.rows});
}

Value sample(Args& args) {
  const bool third_is_seed = args[2].kind() != Kind::Bool && args.integer(3) == no_seed;
  return kernels::sample(args.integer(0), args.integer(1), !third_is_seed && args.flag(2),
                         args.integer(third_is_seed ? 2 : 3));
}

constexpr OpDef entries[] = {
    {.name = "rand|Rand",
     .signature = "(rows: int = 1, cols: int = 1, min: double = 0, max: double = 1, sparsity: double = 1, "
                  "pdf: string = 'uniform', lambda: double = 1, seed: int = -1) -> matrix",
     .summary =
         "Random cells: \"uniform\" from `min` to `max`, standard \"normal\", or \"poisson\" with mean `lambda`. "
         "About the share `sparsity` of the cells is drawn and the rest is 0. A seed gives the cells that "
         "SystemDS gives; -1 gives new ones at each call.",
     .shape = rand_shape,
     .kernel = rand,
     .effect = Effect::Random},
    {.name = "sample",
     .signature = "(range: int, size: int, replace: bool = FALSE, seed: int = -1) -> matrix",
     .summary = "A column of `size` whole numbers from 1 to `range`, all different unless `replace`. "
                "A number as the last of three arguments is the seed.",
     .shape = [](Inputs in) { return Facts::dense(in[1].integer(), 1); },
     .kernel = sample,
     .effect = Effect::Random},
};

}  // namespace

RandomSpec random_spec(const Args& args) {
  const std::int64_t seed = args.integer(Seed);
  const RandomSpec spec{.rows = args.integer(Rows),
                        .cols = args.integer(Cols),
                        .min = spelled_number(args, Min),
                        .max = spelled_number(args, Max),
                        .sparsity = args.number(Sparsity),
                        .density = density_named(args.text(Pdf)),
                        .lambda = args.number(Lambda),
                        .seed = seed == no_seed ? fresh_seed() : seed};
  spec.check();
  return spec;
}

OpGroup random_ops() { return {"Random numbers", entries}; }

}  // namespace hoplop::hops
