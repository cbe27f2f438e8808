#include <array>

#include "hops/ops/groups.hpp"
#include "runtime/cell/cellwise.hpp"
#include "runtime/neural/channels.hpp"
#include "runtime/neural/convolution.hpp"
#include "runtime/neural/lstm.hpp"
#include "runtime/neural/pooling.hpp"
#include "runtime/reorganize/indexing.hpp"
#include "runtime/value/list.hpp"

namespace hoplop::hops {
namespace {

using kernels::cellwise;
using kernels::Pooling;

template <std::size_t count>
std::array<Index, count> sizes_in(const Args& args, std::size_t i) {
  const auto refuse = [&] { args.refuse(i, fmt::format("{} numbers in brackets", count)); };
  if (args[i].kind() != Kind::List || args[i].as<List>().entries.size() != count) refuse();
  std::array<Index, count> sizes{};
  for (std::size_t k = 0; k < count; ++k) {
    const Value& entry = args[i].as<List>().entries[k];
    if (!entry.is_number()) refuse();
    sizes[k] = truncate_to_integer(entry.number());
  }
  return sizes;
}

// The four bracketed lists start at `first`, and `batch` is an argument with a row for each image.
Windows windows_of(const Args& args, const Matrix& batch, std::size_t first, std::array<Index, 2> window) {
  const auto input = sizes_in<4>(args, first);
  if (input[0] != batch.rows())
    throw Error("input_shape has {} images, but the matrix with a row for each is {}", input[0], batch.shape());
  const auto stride = sizes_in<2>(args, first + 2), padding = sizes_in<2>(args, first + 3);
  const Windows windows{
      input[1], {input[2], window[0], stride[0], padding[0]}, {input[3], window[1], stride[1], padding[1]}};
  windows.check();
  return windows;
}

struct Convolution {
  Convolution(const Args& args, const Matrix& batch) {
    const auto [count, channels, height, width] = sizes_in<4>(args, 3);
    filter_count = count;
    windows = windows_of(args, batch, 2, {height, width});
    if (channels != windows.channels)
      throw Error("input_shape has {} channels, but filter_shape has {}", windows.channels, channels);
  }

  const Matrix& filters(const Matrix& x) const {
    expect_shape(x, filter_count, windows.channels * windows.taps(), "the matrix of filters");
    return x;
  }

  Index filter_count;
  Windows windows;
};

Value conv2d(Args& args) {
  const Convolution call(args, args.matrix(0));
  return kernels::convolve(args.matrix(0), call.filters(args.matrix(1)), call.windows);
}

Value conv2d_backward_filter(Args& args) {
  const Convolution call(args, args.matrix(0));
  return kernels::convolution_filter_gradient(args.matrix(0), args.matrix(1), call.filter_count, call.windows);
}

Value conv2d_backward_data(Args& args) {
  const Convolution call(args, args.matrix(1));
  return kernels::convolution_image_gradient(call.filters(args.matrix(0)), args.matrix(1), call.windows);
}

template <Pooling how>
Value pool(Args& args) {
  return kernels::pool(how, args.matrix(0), windows_of(args, args.matrix(0), 1, sizes_in<2>(args, 2)));
}

template <Pooling how>
Value pool_backward(Args& args) {
  return kernels::pooling_gradient(how, args.matrix(0), args.matrix(1),
                                   windows_of(args, args.matrix(0), 2, sizes_in<2>(args, 3)));
}

template <CellOp op>
Value bias(Args& args) {
  return kernels::per_channel(op, args.take_matrix(0), args.matrix(1));
}

Value batch_norm2d(Args& args) {
  const Matrix &images = args.matrix(0), &gamma = args.matrix(1);
  const kernels::ChannelMoments running{args.matrix(3), args.matrix(4)};
  expect_shape(running.mean, gamma.rows(), 1, "the running mean");
  expect_shape(running.variance, gamma.rows(), 1, "the running variance");
  const bool training = args.text(5) == "train";
  if (!training && args.text(5) != "test")
    throw Error(R"(the mode of batch_norm2d must be "train" or "test", but it is "{}")", args.text(5));
  const kernels::ChannelMoments used = training ? kernels::channel_moments(images, gamma.rows()) : running;
  const Matrix inverse_deviation =
      cellwise(CellOp::Divide, 1.0, cellwise(CellOp::Sqrt, cellwise(CellOp::Add, used.variance, args.number(6))));
  const auto updated = [&, kept = args.number(7)](const Matrix& old, const Matrix& now) {
    if (!training) return old;
    return cellwise(CellOp::Add, cellwise(CellOp::Multiply, old, kept), cellwise(CellOp::Multiply, now, 1 - kept));
  };
  return List({kernels::normalize(images, {used.mean, inverse_deviation, gamma}, args.matrix(2)),
               updated(running.mean, used.mean), updated(running.variance, used.variance), used.mean,
               inverse_deviation});
}

Value batch_norm2d_backward(Args& args) {
  // SystemDS's mbconv layer passes the statistics of more channels than gamma has, and the first ones count.
  const Index channels = args.matrix(2).rows();
  const auto leading = [&](const Matrix& x) {
    return x.rows() > channels ? kernels::slice(x, {{0, channels}, {0, x.cols()}}) : x;
  };
  const auto [images, gamma, beta] = kernels::normalization_gradients(
      args.matrix(0), args.matrix(1), {leading(args.matrix(4)), leading(args.matrix(5)), args.matrix(2)});
  return List({images, gamma, beta});
}

kernels::LstmInputs lstm_inputs(const Args& args) {
  return {args.matrix(0), args.matrix(1), args.matrix(2), args.matrix(3), args.matrix(4)};
}

Value lstm(Args& args) {
  const auto [y, memory, history] = kernels::lstm(lstm_inputs(args), args.flag(5));
  return List({y, memory, history.hidden, history.memory, history.gates});
}

Value lstm_backward(Args& args) {
  const kernels::LstmInputs inputs = lstm_inputs(args);
  const kernels::LstmHistory history = args.has(8)
                                           ? kernels::LstmHistory{args.matrix(8), args.matrix(9), args.matrix(10)}
                                           : kernels::lstm(inputs, false).history;
  const auto [x, weights, bias, hidden, memory] =
      kernels::lstm_gradients(inputs, args.flag(5), args.matrix(6), args.matrix(7), history);
  return List({x, weights, bias, hidden, memory});
}

// The planner does not see into the bracketed lists, so only the number of images is known.
template <std::size_t batch>
Facts row_for_each_image(Inputs in) {
  return Facts::dense(in[batch].rows, unknown);
}

constexpr std::string_view pool_signature =
    "(X: matrix, input_shape: list, pool_size: list, stride: list, padding: list) -> matrix";
constexpr std::string_view pool_backward_signature =
    "(X: matrix, G: matrix, input_shape: list, pool_size: list, stride: list, padding: list) -> matrix";

constexpr OpDef entries[] = {
    {.name = "conv2d",
     .signature =
         "(X: matrix, F: matrix, input_shape: list, filter_shape: list, stride: list, padding: list) -> matrix",
     .summary = "Cross-correlates the images in the rows of `X` with the filters in the rows of `F`. The lists are "
                "`input_shape=[N, C, H, W]`, `filter_shape=[K, C, R, S]`, `stride=[down, across]` and "
                "`padding=[down, across]`. A row holds channel after channel, each row by row.",
     .shape = row_for_each_image<0>,
     .kernel = conv2d},
    {.name = "conv2d_backward_filter",
     .signature =
         "(X: matrix, G: matrix, input_shape: list, filter_shape: list, stride: list, padding: list) -> matrix",
     .summary = "The gradient of the filters of `conv2d`, given the gradient `G` of its result.",
     .shape = [](Inputs) { return Facts::dense(unknown, unknown); },
     .kernel = conv2d_backward_filter},
    {.name = "conv2d_backward_data",
     .signature =
         "(F: matrix, G: matrix, input_shape: list, filter_shape: list, stride: list, padding: list) -> matrix",
     .summary = "The gradient of the images of `conv2d`, given the gradient `G` of its result.",
     .shape = row_for_each_image<1>,
     .kernel = conv2d_backward_data},
    {.name = "max_pool",
     .signature = pool_signature,
     .summary = "The largest cell of each `pool_size=[R, S]` window, ignoring the padding. The other lists are as for "
                "`conv2d`.",
     .shape = row_for_each_image<0>,
     .kernel = pool<Pooling::Max>},
    {.name = "avg_pool",
     .signature = pool_signature,
     .summary = "The mean of each window, with the padding counted as 0.",
     .shape = row_for_each_image<0>,
     .kernel = pool<Pooling::Average>},
    {.name = "max_pool_backward",
     .signature = pool_backward_signature,
     .summary = "The gradient of `max_pool`: each window adds its cell of `G` to its first maximum.",
     .shape = dense_like<0>,
     .kernel = pool_backward<Pooling::Max>},
    {.name = "avg_pool_backward",
     .signature = pool_backward_signature,
     .summary = "The gradient of `avg_pool`, given the gradient `G` of its result.",
     .shape = dense_like<0>,
     .kernel = pool_backward<Pooling::Average>},
    {.name = "bias_add",
     .signature = "(X: matrix, b: matrix) -> matrix",
     .summary = "Cuts the columns of `X` into `nrow(b)` equal runs, the channels, and adds `b[c]` to run c.",
     .shape = dense_like<0>,
     .kernel = bias<CellOp::Add>},
    {.name = "bias_multiply",
     .signature = "(X: matrix, b: matrix) -> matrix",
     .summary = "As `bias_add`, but multiplies.",
     .shape = dense_like<0>,
     .kernel = bias<CellOp::Multiply>},
    {.name = "batch_norm2d",
     .signature =
         "(X: matrix, gamma: matrix, beta: matrix, runMean: matrix, runVar: matrix, mode: string, eps: double, "
         "mu: double) -> (Y: matrix, runMean: matrix, runVar: matrix, mean: matrix, invSd: matrix)",
     .summary = "Standardizes each channel, scales it by `gamma` and shifts it by `beta`. Mode \"train\" uses the "
                "batch's mean and variance and blends them into the running ones, which keep the share `mu`. "
                "Mode \"test\" uses the running ones.",
     .kernel = batch_norm2d},
    {.name = "batch_norm2d_backward",
     .signature = "(X: matrix, G: matrix, gamma: matrix, eps: double, mean: matrix, invSd: matrix) -> "
                  "(dX: matrix, dGamma: matrix, dBeta: matrix)",
     .summary = "The gradients of `batch_norm2d` in training, given the gradient `G` of `Y`.",
     .kernel = batch_norm2d_backward},
    {.name = "lstm",
     .signature = "(X: matrix, W: matrix, b: matrix, h0: matrix, c0: matrix, sequences: bool) -> "
                  "(Y: matrix, c: matrix, allH: matrix, allC: matrix, gates: matrix)",
     .summary =
         "A long short-term memory layer over the steps that lie side by side in each row of `X`. The columns of "
         "`W` and `b` are the input, forget, output and candidate gates. `Y` has every step's output if "
         "`sequences`, else the last.",
     .kernel = lstm},
    {.name = "lstm_backward",
     .signature = "(X: matrix, W: matrix, b: matrix, h0: matrix, c0: matrix, sequences: bool, dY: matrix, dc: matrix, "
                  "allH: matrix = none, allC: matrix = none, gates: matrix = none) -> "
                  "(dX: matrix, dW: matrix, db: matrix, dh0: matrix, dc0: matrix)",
     .summary = "The gradients of the inputs of `lstm`, given those of `Y` and `c`. Without the last three arguments, "
                "which are results of `lstm`, it runs the layer again.",
     .kernel = lstm_backward},
};

}  // namespace

OpGroup neural_ops() { return {"Neural networks", entries}; }

}  // namespace hoplop::hops
