#include "hops/ops/groups.hpp"
#include "runtime/frame/transform.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::hops {
namespace {

Value transform_encode(Args& args) {
  const Frame& frame = args.as<Frame>(0);
  Team alone;
  Frame meta = kernels::learn_metadata(frame, args.text(1), alone);
  Matrix x = kernels::encode(frame, args.text(1), meta);
  return List({std::move(x), std::move(meta)});
}

Value transform_meta(Args& args) {
  return kernels::read_metadata_folder(args.text(args.has(2) && !args.has(1) ? 2 : 1), args.text(0));
}

Facts encoded_shape(Inputs in) { return {.type = Facts::Type::Matrix, .most_rows = in[0].rows}; }

constexpr OpDef entries[] = {
    {.name = "transformencode",
     .signature = "(target: frame, spec: string) -> (X: matrix, M: frame)",
     .summary = "Learns codes, bins and replacements from a frame, and gives it as a matrix and them as a frame.",
     .kernel = transform_encode},
    {.name = "transformapply",
     .signature = "(target: frame, spec: string, meta: frame) -> matrix",
     .summary = "Encodes a frame with what `transformencode` learned.",
     .shape = encoded_shape,
     .kernel = [](Args& args) { return Value(kernels::encode(args.as<Frame>(0), args.text(1), args.as<Frame>(2))); }},
    {.name = "transformdecode",
     .signature = "(target: matrix, spec: string, meta: frame) -> frame",
     .summary = "Turns codes back into texts, and bins into their middles.",
     .kernel = [](Args& args) { return Value(kernels::decode(args.matrix(0), args.text(1), args.as<Frame>(2))); }},
    {.name = "transformcolmap",
     .signature = "(target: frame, spec: string) -> matrix",
     .summary = "For each column of the metadata: its number, and the first and last encoded column.",
     .shape = [](Inputs in) { return Facts::dense(in[0].cols, 3); },
     .kernel = [](Args& args) { return Value(kernels::column_map(args.text(1), args.as<Frame>(0))); }},
    {.name = "transformmeta",
     .signature = "(spec: string, transformPath: string = none, meta: string = none) -> frame",
     .summary = "Reads the metadata from the folder that SystemML's `transform` wrote. Either name gives its path.",
     .kernel = transform_meta,
     .effect = Effect::Ordered},
    {.name = "getCategoricalMask",
     .signature = "(meta: frame, spec: string) -> matrix",
     .summary = "A row with 1 for each encoded column that is categorical.",
     .shape = [](Inputs /*in*/) { return Facts::dense(1, unknown); },
     .kernel = [](Args& args) { return Value(kernels::categorical_mask(args.text(1), args.as<Frame>(0))); }},
};

}  // namespace

OpGroup transform_ops() { return {"Feature encoding", entries}; }

}  // namespace hoplop::hops
