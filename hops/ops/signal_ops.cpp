#include "hops/ops/groups.hpp"
#include "runtime/einsum/einsum.hpp"
#include "runtime/signal/fourier.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::hops {
namespace {

using kernels::Direction;

kernels::Signal signal_of(const Args& args, bool has_imaginary) {
  return {args.matrix(0), has_imaginary ? std::optional(args.matrix(1)) : std::nullopt};
}

Value as_results(const kernels::Spectrum& spectrum) { return List({spectrum.real, spectrum.imaginary}); }

template <auto transform, Direction direction>
Value fourier(Args& args) {
  return as_results(transform(signal_of(args, args.has(1)), direction));
}

Value stft(Args& args) {
  const bool has_imaginary = args.has(3);
  const std::size_t size = has_imaginary ? 2 : 1;
  return as_results(
      kernels::short_time_fourier(signal_of(args, has_imaginary), args.integer(size), args.integer(size + 1)));
}

Facts two_dense_results(Inputs in) {
  return {.type = Facts::Type::List, .scratch_bytes = 4 * sizeof(double) * in[0].cells()};
}

Value einsum(Args& args) {
  const auto equation = EinsumEquation::parse(args.text(0));
  if (!equation)
    throw Error(
        "einsum cannot read \"{}\": an equation such as \"ij,jk->ik\" has one or two letters for each input, "
        "and after the arrow up to two different ones of those",
        args.text(0));
  std::vector<Matrix> inputs;
  for (std::size_t i = 1; i < args.size(); ++i) inputs.push_back(args.matrix(i));
  const Matrix result = kernels::einsum(*equation, inputs);
  return equation->output.empty() ? Value(result.at(0, 0)) : Value(result);
}

// The kind of result hangs on the equation, so it is promised only if that is the same on every run.
Facts einsum_shape(Inputs in) {
  const auto equation =
      in[0].exact && in[0].sample.is_string() ? EinsumEquation::parse(in[0].sample.text()) : std::nullopt;
  if (!equation || equation->inputs.size() + 1 != in.size()) return {};
  if (equation->output.empty()) return Facts::scalar(Facts::Type::Double);
  const auto size_of = [&](char letter) {
    for (std::size_t i = 1; i < in.size(); ++i) {
      const std::string& letters = equation->inputs[i - 1];
      if (letters.back() == letter && (letters.size() == 2 || in[i].cols != 1)) return in[i].cols;
      if (letters.front() == letter) return in[i].rows;
    }
    return unknown;
  };
  return Facts::dense(size_of(equation->output[0]), equation->output.size() == 2 ? size_of(equation->output[1]) : 1);
}

constexpr std::string_view fourier_signature = "(re: matrix, im: matrix = none) -> (re: matrix, im: matrix)";

constexpr OpDef entries[] = {
    {.name = "fft",
     .signature = fourier_signature,
     .summary = "The two-dimensional discrete Fourier transform, unscaled. Both dimensions must be powers of two.",
     .shape = two_dense_results,
     .kernel = fourier<kernels::fourier_2d, Direction::Forward>},
    {.name = "ifft",
     .signature = fourier_signature,
     .summary = "The inverse of `fft`.",
     .shape = two_dense_results,
     .kernel = fourier<kernels::fourier_2d, Direction::Inverse>},
    {.name = "fft_linearized",
     .signature = fourier_signature,
     .summary = "The discrete Fourier transform of each row, whose length must be a power of two.",
     .shape = two_dense_results,
     .kernel = fourier<kernels::fourier_of_rows, Direction::Forward>},
    {.name = "ifft_linearized",
     .signature = fourier_signature,
     .summary = "The inverse of `fft_linearized`.",
     .shape = two_dense_results,
     .kernel = fourier<kernels::fourier_of_rows, Direction::Inverse>},
    {.name = "stft",
     .signature = "(re: matrix, im: any, size: int, overlap: int = none) -> (re: matrix, im: matrix)",
     .summary = "For each row, the Fourier transforms of windows of `size` cells that overlap by `overlap`, side by "
                "side. `stft(re, size, overlap)` takes a real signal.",
     .shape = two_dense_results,
     .kernel = stft},
    {.name = "einsum",
     .signature = "(equation: string, ...) -> any",
     .summary = "A sum of products such as `einsum(\"ij,jk->ik\", A, B)`. Letters missing after the arrow are summed "
                "over. Two letters there give a matrix, one a column and none a scalar.",
     .shape = einsum_shape,
     .kernel = einsum},
};

}  // namespace

OpGroup signal_ops() { return {"Fourier transforms and einsum", entries}; }

}  // namespace hoplop::hops
