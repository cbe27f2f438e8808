#include "mpi_backend/methods/method.hpp"
#include "runtime/value/list.hpp"

// Convolution and pooling treat each image, which is a row, on its own.
namespace hoplop::mpi {
namespace {

// Where the arguments of one operator are.
struct Batch {
  std::vector<std::size_t> images;  // Those with a row for each image.
  std::size_t input_shape;
};

Value with_image_count(Value input_shape, Index count) {
  input_shape.as_mutable<List>().entries[0] = count;
  return input_shape;
}

// The kernel checks the widths on no rows, and if it objects, words that with the real shapes.
void check_widths(Call& call, const Batch& batch) {
  std::vector<Value> arguments(call.values().begin(), call.values().end());
  for (const std::size_t i : batch.images) arguments[i] = Matrix::uninitialized(0, call.matrix(i).cols());
  arguments[batch.input_shape] = with_image_count(call[batch.input_shape], 0);
  try {
    call.op().call(arguments);
  } catch (const Error&) {
    call.refuse_shapes();
  }
}

Value on_images(Call& call, const Batch& batch, bool sums) {
  const Layout layout = layout_along(Axis::Rows, call.matrix(batch.images[0]));
  const Value& shape = call[batch.input_shape];
  const bool counts_agree = shape.kind() == Kind::List && shape.as<List>().size() > 0 &&
                            shape.as<List>().entries[0].is_number() &&
                            truncate_to_integer(shape.as<List>().entries[0].number()) == layout.length() &&
                            call.matrix(batch.images.back()).rows() == layout.length();
  if (!counts_agree) call.refuse_shapes();
  for (std::size_t i = 0; i < call.size(); ++i)
    if (std::ranges::count(batch.images, i) == 0) call.replicate(i);
  check_widths(call, batch);
  for (const std::size_t i : batch.images) call.split(i, layout);
  call.values()[batch.input_shape] = with_image_count(call.take(batch.input_shape), layout.own().size());
  Matrix result = std::move(call.run_kernel().matrix());
  return sums ? sum_of_parts(std::move(result)) : from_bands(std::move(result), layout);
}

Value per_channel(Call& call) {
  const Matrix &x = call.matrix(0), &channels = call.matrix(1);
  if (channels.cols() != 1 || channels.rows() == 0 || x.cols() % channels.rows() != 0) return call.run_on_whole();
  call.replicate(1);
  return line_by_line<Axis::Rows>(call);
}

constexpr Form forms[] = {
    {"conv2d",
     {"Map",
      [](Call& call) {
        return on_images(call, {{0}, 2}, false);
      }}},
    {"conv2d_backward_data",
     {"Map",
      [](Call& call) {
        return on_images(call, {{1}, 2}, false);
      }}},
    {"conv2d_backward_filter",
     {"Align and Aggregate",
      [](Call& call) {
        return on_images(call, {{0, 1}, 2}, true);
      },
      Method::Gives::Replica}},
    {"max_pool,avg_pool",
     {"Map",
      [](Call& call) {
        return on_images(call, {{0}, 1}, false);
      }}},
    {"max_pool_backward,avg_pool_backward",
     {"Map",
      [](Call& call) {
        return on_images(call, {{0, 1}, 2}, false);
      }}},
    {"bias_add,bias_multiply", {"BinaryM", per_channel}},
};

}  // namespace

std::span<const Form> neural_forms() { return forms; }

}  // namespace hoplop::mpi
