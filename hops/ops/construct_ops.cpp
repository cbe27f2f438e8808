#include <algorithm>
#include <vector>

#include "hops/ops/groups.hpp"
#include "runtime/io/numbers.hpp"
#include "runtime/matrix/sequence.hpp"
#include "runtime/reorganize/bind.hpp"
#include "runtime/reorganize/reshape.hpp"
#include "runtime/text/number_text.hpp"

namespace hoplop::hops {
namespace {

Facts integer_facts(Index value) {
  return {.type = Facts::Type::Int, .sample = value == unknown ? Value() : Value(value)};
}

Facts length_shape(Inputs in) {
  Index cells = 0;
  const bool is_known = in[0].has_shape() && !__builtin_mul_overflow(in[0].rows, in[0].cols, &cells);
  return integer_facts(is_known ? cells : unknown);
}

double cell_from_text(std::string_view text) {
  if (const std::optional<double> number = parse_number(text)) return *number;
  constexpr std::size_t longest = 40;
  throw Error("'{}' is not a number{}", text.substr(0, longest),
              text.find(',') != std::string_view::npos ? ": separate the numbers with blanks, not commas" : "");
}

std::vector<double> cells_from_text(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  std::vector<double> cells;
  for (std::size_t begin = 0, end = 0; (begin = text.find_first_not_of(blanks, end)) != std::string_view::npos;) {
    end = std::min(text.size(), text.find_first_of(blanks, begin));
    cells.push_back(cell_from_text(text.substr(begin, end - begin)));
  }
  return cells;
}

Value make_matrix(Args& args) {
  const Index rows = args.integer(1), cols = args.integer(2);
  const Value& data = args[0];
  if (data.is_matrix()) return kernels::reshape(data.matrix(), rows, cols, args.flag(3));
  const auto filled = [&](double x) { return x == 0 ? Matrix::zeros(rows, cols) : Matrix::filled(rows, cols, x); };
  if (data.is_number()) return filled(data.number());
  if (!data.is_string()) args.refuse(0, "a number, a matrix, or a string or list of numbers");
  const std::vector<double> cells = cells_from_text(data.text());
  // SystemDS's bandit fills a matrix from a cell of a frame of texts.
  if (cells.size() == 1) return filled(cells[0]);
  check_dimensions(rows, cols);
  if (std::ssize(cells) != rows * cols)
    throw Error("a {} x {} matrix needs {} numbers, but {} are given", rows, cols, rows * cols, cells.size());
  Matrix result = Matrix::uninitialized(rows, cols);
  std::copy(cells.begin(), cells.end(), result.mutable_cells());
  return result;
}

Facts matrix_shape(Inputs in) {
  const bool is_zero = in[0].sample.is_number() && in[0].sample.number() == 0;
  Facts facts = Facts::matrix(in[1].integer(), in[2].integer(), is_zero ? 0 : in[0].nonzeros);
  facts.sparse &= is_zero || in[0].sparse;
  return facts;
}

Value as_matrix(Args& args) {
  if (args[0].is_matrix()) return args.take(0);
  return Matrix::filled(1, 1, args[0].is_string() ? cell_from_text(args.text(0)) : args.number(0));
}

Facts as_matrix_shape(Inputs in) { return in[0].is_scalar() ? Facts::dense(1, 1) : same_as<0>(in); }

Value make_sequence(Args& args) {
  const double from = args.number(0), to = args.number(1);
  const std::optional<double> step = args.has(2) ? std::optional(args.number(2)) : std::nullopt;
  if (const std::optional<Sequence> sequence = Sequence::between(from, to, step)) return sequence->to_column();
  throw Error("seq cannot count from {} to {} in steps of {}", from, to, step.value_or(1));
}

Facts sequence_shape(Inputs in) {
  const Value &from = in[0].sample, &to = in[1].sample, &step = in[2].sample;
  if (!from.is_number() || !to.is_number() || !(step.is_number() || in[2].is_none())) return Facts::dense(unknown, 1);
  const std::optional<Sequence> sequence =
      Sequence::between(from.number(), to.number(), step.is_number() ? step.number() : 1);
  return Facts::dense(sequence ? sequence->size : unknown, 1);
}

Value diagonal(Args& args) {
  const Matrix& x = args.matrix(0);
  if (x.cols() == 1) return kernels::diagonal_matrix(x, x.rows());
  if (x.rows() != x.cols()) args.refuse(0, "a column or a square matrix");
  return kernels::diagonal_of(x);
}

Facts diagonal_shape(Inputs in) {
  const Index rows = in[0].rows;
  if (in[0].cols == 1) return Facts::matrix(rows, rows, static_cast<double>(rows));
  return Facts::dense(rows, in[0].cols == unknown ? unknown : 1);
}

std::vector<Matrix> take_parts(Args& args) {
  std::vector<Matrix> parts;
  parts.reserve(args.size());
  for (std::size_t i = 0; i < args.size(); ++i)
    if (args.has(i)) parts.push_back(args.take_matrix(i));
  return parts;
}

Value bind_rows(Args& args) {
  std::vector<Matrix> parts = take_parts(args);
  return kernels::bind_rows(parts);
}

std::string join_lines(Args& args) {
  Value first = args.take(0);
  std::string text = std::move(first.mutable_text());
  for (std::size_t i = 1; i < args.size(); ++i) {
    if (!args[i].is_scalar()) args.refuse(i, "a scalar, as the first is a string");
    text += '\n' + to_text(args[i]);
  }
  return text;
}

Value bind_columns(Args& args) {
  if (args[0].is_string()) return join_lines(args);
  std::vector<Matrix> parts = take_parts(args);
  return kernels::bind_columns(parts);
}

// `along` is the dimension that adds up, and `across` the one that the parts share.
template <Index Facts::*along, Index Facts::*across>
Facts bind_shape(Inputs in) {
  if (!in[0].is_matrix()) return in[0].type == Facts::Type::String ? Facts::scalar(Facts::Type::String) : Facts{};
  Facts all;
  all.*along = 0;
  double stored = 0;
  for (const Facts& part : in) {
    if (part.is_none()) continue;
    if (all.*along != unknown &&
        (part.*along == unknown || __builtin_add_overflow(all.*along, part.*along, &(all.*along))))
      all.*along = unknown;
    all.*across = std::max(all.*across, part.*across);
    stored += part.sparse && part.nonzeros >= 0 ? part.nonzeros : part.cells();
  }
  return Facts::matrix(all.rows, all.cols, stored < infinity ? stored : unknown);
}

constexpr OpDef entries[] = {
    {.name = "nrow",
     .signature = "(X: matrix) -> int",
     .summary = "The number of rows.",
     .shape = [](Inputs in) { return integer_facts(in[0].rows); },
     .kernel = [](Args& args) { return Value(args.matrix(0).rows()); },
     .takes_handles = true,
     .takes_any_matrix = true},
    {.name = "ncol",
     .signature = "(X: matrix) -> int",
     .summary = "The number of columns.",
     .shape = [](Inputs in) { return integer_facts(in[0].cols); },
     .kernel = [](Args& args) { return Value(args.matrix(0).cols()); },
     .takes_handles = true,
     .takes_any_matrix = true},
    {.name = "length",
     .signature = "(X: matrix) -> int",
     .summary = "The number of cells.",
     .shape = length_shape,
     .kernel = [](Args& args) { return Value(args.matrix(0).size()); },
     .takes_handles = true,
     .takes_any_matrix = true},
    {.name = "matrix",
     .signature = "(data: any, rows: int, cols: int, byrow: bool = TRUE, dimnames: any = none) -> matrix",
     .summary = "A matrix filled with one number, with the numbers in a string or list, or with another's cells.",
     .shape = matrix_shape,
     .kernel = make_matrix},
    {.name = "as.matrix",
     .signature = "(x: any) -> matrix",
     .summary = "A scalar as a 1 x 1 matrix.",
     .shape = as_matrix_shape,
     .kernel = as_matrix,
     .takes_handles = true,
     .takes_any_matrix = true},
    {.name = "seq",
     .signature = "(from: number, to: number, incr: number = none) -> matrix",
     .summary = "The column that counts from `from` to `to`, by default in steps of 1 or -1.",
     .shape = sequence_shape,
     .kernel = make_sequence},
    {.name = "diag",
     .signature = "(X: matrix) -> matrix",
     .summary = "The diagonal matrix of a column, or the diagonal of a square matrix as a column.",
     .shape = diagonal_shape,
     .kernel = diagonal},
    {.name = "cbind|append",
     .signature = "(A: any, B: any = none, ...) -> any",
     .summary = "Matrices side by side; or strings, each on a line of its own.",
     .shape = bind_shape<&Facts::cols, &Facts::rows>,
     .kernel = bind_columns},
    {.name = "rbind",
     .signature = "(A: any, B: any = none, ...) -> any",
     .summary = "Matrices one below the other.",
     .shape = bind_shape<&Facts::rows, &Facts::cols>,
     .kernel = bind_rows},
};

}  // namespace

OpGroup construct_ops() { return {"Making matrices", entries}; }

}  // namespace hoplop::hops
