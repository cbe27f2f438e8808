#include "runtime/einsum/einsum.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "runtime/base/error.hpp"
#include "runtime/cell/aggregate.hpp"
#include "runtime/cell/cellwise.hpp"
#include "runtime/product/product.hpp"
#include "runtime/reorganize/transpose.hpp"
#include "runtime/strip/program.hpp"

namespace hoplop {
namespace {

using kernels::cellwise;
using kernels::transpose;

bool has(std::string_view letters, char letter) { return letters.find(letter) != std::string_view::npos; }

// One factor of the product: a matrix under two different letters, a column under one, or 1 x 1 under none.
struct Term {
  std::string letters;
  Matrix cells;

  Matrix with_rows(char letter) const { return letters[0] == letter ? cells : transpose(cells); }
  Index size_of(char letter) const { return letters[0] == letter ? cells.rows() : cells.cols(); }
};
using Terms = std::vector<Term>;

template <class Cell>
Matrix make_column(Index size, const Cell& cell) {
  Matrix column = Matrix::uninitialized(size, 1);
  double* cells = column.mutable_cells();
  for (Index i = 0; i < size; ++i) cells[i] = cell(i);
  return column;
}

bool covers(const Term& large, const Term& small) {
  return std::ranges::all_of(small.letters, [&](char letter) { return has(large.letters, letter); });
}

// Multiplies into `large` a term whose letters it covers.
void absorb(Term& large, const Term& small) {
  const bool aligned = small.letters.empty() || small.letters[0] == large.letters[0];
  large.cells = cellwise(CellOp::Multiply, std::move(large.cells), aligned ? small.cells : transpose(small.cells));
}

// Multiplies together the terms that have the same letters.
Terms merged(Terms terms) {
  Terms result;
  for (Term& term : terms) {
    const auto twin = std::ranges::find_if(result, [&](const Term& t) { return covers(t, term) && covers(term, t); });
    if (twin == result.end())
      result.push_back(std::move(term));
    else
      absorb(*twin, term);
  }
  return result;
}

// Sums over a letter that is in a column, in one or two matrices, or in both. The terms are merged and all have it.
Term sum_over(char letter, Terms terms) {
  std::ranges::sort(terms, {}, [](const Term& t) { return std::pair(t.letters.size(), t.cells.stored_cells()); });
  if (terms.size() == 3) {
    absorb(terms[1], terms[0]);
    terms.erase(terms.begin());
  }
  std::string rest;
  for (auto term = terms.rbegin(); term != terms.rend(); ++term) rest += term->letters;
  std::erase(rest, letter);
  const Term &left = terms.back(), &right = terms.front();
  const bool in_rows = left.letters[0] == letter;
  if (terms.size() == 2)
    return {rest, kernels::product(left.cells, right.cells, {.left = in_rows, .right = right.letters[0] != letter})};
  const Matrix sums = kernels::aggregate(Aggregation::Sum, in_rows ? Margin::Cols : Margin::Rows, left.cells);
  return {rest, sums.reshaped_view(sums.size(), 1)};
}

// What summing over a letter would leave.
struct Step {
  int letters_left = 0;
  double cells_left = 1;
  char letter = 0;

  auto cost() const { return std::pair(letters_left > 2, cells_left); }
};

std::optional<Step> cheapest_step(const Terms& terms, std::string_view output) {
  std::map<char, Step> steps;
  for (const Term& term : terms) {
    for (const char letter : term.letters) {
      if (has(output, letter)) continue;
      Step& step = steps.try_emplace(letter, Step{.letter = letter}).first->second;
      if (term.letters.size() < 2) continue;
      ++step.letters_left;
      step.cells_left *= static_cast<double>(term.letters[0] == letter ? term.cells.cols() : term.cells.rows());
    }
  }
  if (steps.empty()) return std::nullopt;
  return std::ranges::min_element(steps, {}, [](const auto& entry) { return entry.second.cost(); })->second;
}

// The terms are merged and have only letters of the output.
Matrix assemble(Terms terms, std::string_view output) {
  std::ranges::stable_sort(terms, std::greater(), [](const Term& t) { return t.letters.size(); });
  if (terms[0].letters.size() < output.size()) {
    const bool in_order = terms[0].letters[0] == output[0];
    terms[0] = {std::string(output), kernels::outer(CellOp::Multiply, terms[in_order ? 0 : 1].cells,
                                                    transpose(terms[in_order ? 1 : 0].cells))};
    terms.erase(terms.begin() + 1);
  }
  for (std::size_t i = 1; i < terms.size(); ++i) absorb(terms[0], terms[i]);
  return output.empty() ? terms[0].cells : terms[0].with_rows(output[0]);
}

Matrix contract(Terms terms, std::string_view output);

// For a letter that joins three or more others, so that no matrix could hold the sum over it: one value at a time.
Matrix sum_by_slices(char letter, const Terms& terms, std::string_view output) {
  const Index count =
      std::ranges::find_if(terms, [&](const Term& t) { return has(t.letters, letter); })->size_of(letter);
  Matrix total;
  // A letter with no values still needs one round, on zeros, to give the result its shape.
  for (Index i = 0; i < std::max(count, Index{1}); ++i) {
    Terms slices = terms;
    for (Term& term : slices) {
      if (!has(term.letters, letter)) continue;
      const bool in_rows = term.letters[0] == letter;
      term.cells = make_column(in_rows ? term.cells.cols() : term.cells.rows(), [&](Index j) {
        return count == 0 ? 0 : in_rows ? term.cells.at(i, j) : term.cells.at(j, i);
      });
      std::erase(term.letters, letter);
    }
    Matrix part = contract(std::move(slices), output);
    total = i == 0 ? part : cellwise(CellOp::Add, std::move(total), std::move(part));
  }
  return total;
}

// The sums of the product of two matrices under the same letters, in one pass that never stores it.
std::optional<Matrix> sums_of_product(const Terms& terms, std::string_view output) {
  if (terms.size() != 2 || terms[0].letters.size() != 2 || terms[0].letters != terms[1].letters || output.size() > 1)
    return std::nullopt;
  strip::Program program{.inputs = 2};
  const int product = program.add({.cell = CellOp::Multiply, .operands = {0, 1}});
  if (output == terms[0].letters.substr(0, 1))
    program.sinks.push_back({.source = program.add({.is = strip::Step::Is::RowAggregate, .operands = {product}})});
  else
    program.sinks.push_back(
        {.is = strip::Sink::Is::Aggregate, .source = product, .margin = output.empty() ? Margin::All : Margin::Cols});
  std::array<Value, 2> inputs = {terms[0].cells, terms[1].cells};
  std::optional<std::vector<strip::Result>> results = strip::run(program, inputs);
  if (!results) return std::nullopt;
  const Value sums = strip::finish(program.sinks[0], std::move(results->front()));
  return sums.is_matrix() ? sums.matrix().reshaped_view(sums.matrix().size(), 1) : Matrix::filled(1, 1, sums.real());
}

Matrix contract(Terms terms, std::string_view output) {
  if (std::optional<Matrix> sums = sums_of_product(terms, output)) return *sums;
  for (;;) {
    terms = merged(std::move(terms));
    const std::optional<Step> step = cheapest_step(terms, output);
    if (!step) return assemble(std::move(terms), output);
    if (step->letters_left > 2) return sum_by_slices(step->letter, terms, output);
    Terms with, without;
    for (Term& term : terms) (has(term.letters, step->letter) ? with : without).push_back(std::move(term));
    terms = std::move(without);
    terms.push_back(sum_over(step->letter, std::move(with)));
  }
}

Term term_of(const std::string& letters, const Matrix& x) {
  if (letters.size() == 1 && !x.is_vector())
    throw Error("einsum needs a vector for the single letter '{}', but the matrix is {}", letters, x.shape());
  if (letters.size() == 1) return {letters, x.cols() == 1 ? x : transpose(x)};
  if (letters[0] != letters[1]) return {letters, x};
  if (x.rows() != x.cols()) throw Error("einsum needs a square matrix for '{}', but it is {}", letters, x.shape());
  return {letters.substr(1), make_column(x.rows(), [&](Index i) { return x.at(i, i); })};
}

}  // namespace

std::optional<EinsumEquation> EinsumEquation::parse(std::string_view text) {
  std::string letters(text);
  std::erase(letters, ' ');
  const std::size_t arrow = letters.find("->");
  if (arrow == std::string::npos) return std::nullopt;
  EinsumEquation equation{{""}, letters.substr(arrow + 2)};
  letters.resize(arrow);
  const auto is_letter = [&](char c) { return std::isalpha(static_cast<unsigned char>(c)) && has(letters, c); };
  for (const char c : letters) {
    if (c == ',')
      equation.inputs.emplace_back();
    else
      equation.inputs.back() += c;
  }
  for (const std::string& input : equation.inputs)
    if (input.empty() || input.size() > 2 || !std::ranges::all_of(input, is_letter)) return std::nullopt;
  const std::string& output = equation.output;
  if (output.size() > 2 || (output.size() == 2 && output[0] == output[1])) return std::nullopt;
  return std::ranges::all_of(output, is_letter) ? std::optional(equation) : std::nullopt;
}

Matrix kernels::einsum(const EinsumEquation& equation, std::span<const Matrix> inputs) {
  if (inputs.size() != equation.inputs.size())
    throw Error("the equation of einsum has {} inputs, but the call gives {}", equation.inputs.size(), inputs.size());
  Terms terms;
  std::map<char, Index> sizes;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Term& term = terms.emplace_back(term_of(equation.inputs[i], inputs[i]));
    for (const char letter : term.letters)
      if (const Index size = sizes.emplace(letter, term.size_of(letter)).first->second; size != term.size_of(letter))
        throw Error("in einsum the letter '{}' has the size {}, but input {} is {}", letter, size, i + 1,
                    inputs[i].shape());
  }
  return contract(std::move(terms), equation.output);
}

}  // namespace hoplop
