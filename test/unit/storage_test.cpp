// Every operator must give the same answer on sparse and dense operands and on any number of threads, must leave its
// operands alone, and must have a shape rule that agrees with its result.
#include <bit>
#include <catch2/catch.hpp>
#include <cmath>
#include <map>
#include <sstream>

#include "hops/ops/table.hpp"
#include "runtime/base/parallel.hpp"
#include "runtime/random/lcg.hpp"
#include "runtime/value/list.hpp"
#include "test/unit/operator_forms.hpp"

namespace hoplop::test {
namespace {

using hops::Facts;
using Arguments = std::vector<Value>;

// The sizes that the letters of a form stand for, and what the cells are like.
struct Trial {
  std::map<char, Index> sizes;
  double density;
  bool has_special_values;
};

std::vector<Trial> make_trials() {
  std::vector<Trial> trials;
  const auto add = [&](Index m, Index n, Index k, double density, bool special) {
    const auto power_of_two = [](Index size) { return static_cast<Index>(std::bit_floor<std::uint64_t>(size)); };
    trials.push_back({{{'m', m},
                       {'n', n},
                       {'k', k},
                       {'r', std::min<Index>(m, 140)},
                       {'l', m * n},
                       {'p', power_of_two(m)},
                       {'q', power_of_two(n)}},
                      density,
                      special});
  };
  for (const auto& [m, n, k] : {std::array<Index, 3>{0, 3, 2}, {3, 0, 2}, {2, 3, 0}, {0, 0, 0}})
    add(m, n, k, 0.5, false);
  for (const auto& [m, n, k] : {std::array<Index, 3>{1, 1, 1}, {1, 9, 3}, {9, 1, 1}, {4, 4, 4}, {37, 19, 10}}) {
    for (const double density : {0.0, 0.3, 1.0}) add(m, n, k, density, false);
    for (const double density : {0.2, 0.7}) add(m, n, k, density, true);
  }
  // These are large enough for sparse results and for several threads.
  add(310, 260, 70, 0.02, false);
  add(150, 130, 140, 0.01, true);
  add(4100, 17, 3, 0.3, true);
  add(5, 16500, 2, 0.03, false);
  return trials;
}

// Quarters, so that sums are exact and ties are common.
double random_number(Lcg& random, bool may_be_special) {
  constexpr double special[] = {not_a_number, infinity, -infinity};
  if (may_be_special && random.below(12) == 0) return special[random.below(3)];
  return (static_cast<double>(random.below(25)) - 12) / 4;
}

Matrix random_matrix(const std::string& content, Index rows, Index cols, const Trial& trial, Lcg random) {
  Matrix x = Matrix::dense_zeros(rows, cols);
  double* cells = x.mutable_cells();
  for (Index i = 0; i < rows * cols; ++i) {
    if (content == "labels")
      cells[i] = 1 + random.below(150);
    else if (random.real() < trial.density)
      cells[i] = content == "counts" ? random.below(4) : random_number(random, trial.has_special_values);
    if (content == "shares") cells[i] = std::isfinite(cells[i]) ? std::abs(cells[i]) / 3 : 1;
  }
  for (Index r = 0; content == "definite" && r < rows; ++r) {
    for (Index c = 0; c < r; ++c) cells[r * cols + c] = cells[c * cols + r];
    cells[r * cols + r] = static_cast<double>(3 * rows + r);
  }
  return x;
}

// Turns the words of a form into values; operator_forms.hpp has the notation.
class ArgumentMaker {
 public:
  ArgumentMaker(const Trial& trial, std::int64_t seed) : trial_(trial), seed_(seed), random_(seed) {}

  Arguments make(const std::string& form, const hops::Signature& signature) {
    Arguments arguments;
    std::istringstream words(form);
    for (std::string word; words >> word;) arguments.push_back(value_of(word, arguments.size()));
    signature.add_defaults(arguments);
    return arguments;
  }

 private:
  Index size_of(const std::string& word) const {
    return std::isdigit(word[0]) ? std::stoi(word) : trial_.sizes.at(word[0]);
  }

  Value value_of(const std::string& word, std::size_t position) {
    if (word == "_") return {};
    if (word == "TRUE" || word == "FALSE") return word == "TRUE";
    if (word == "x") return random_.below(3) == 0 ? 0.0 : random_number(random_, trial_.has_special_values);
    if (word[0] == '\'') return word.substr(1, word.size() - 2);
    if (word[0] == '[') return list_of(word.substr(1, word.size() - 2));
    if (word.find('*') != std::string::npos) return matrix_of(word, position);
    if (word.find('.') != std::string::npos) return std::stod(word);
    return word[0] == '-' ? -size_of(word.substr(1)) : size_of(word);
  }

  List list_of(const std::string& text) const {
    List list;
    std::istringstream sizes(text);
    for (std::string size; std::getline(sizes, size, ',');) list.entries.emplace_back(size_of(size));
    return list;
  }

  Matrix matrix_of(const std::string& word, std::size_t position) {
    const auto [entry, is_new] = matrices_.try_emplace({word, position});
    if (!is_new) return entry->second;
    const std::size_t colon = word.find(':'), star = word.find('*');
    const std::size_t rows_at = colon == std::string::npos ? 0 : colon + 1;
    return entry->second =
               random_matrix(word.substr(0, colon), size_of(word.substr(rows_at)), size_of(word.substr(star + 1)),
                             trial_, Lcg(seed_ * 7919 + static_cast<std::int64_t>(position) * 104729));
  }

  Trial trial_;
  std::int64_t seed_;
  Lcg random_;
  std::map<std::pair<std::string, std::size_t>, Matrix> matrices_;
};

bool is_close(double x, double y) {
  if (!std::isfinite(x) || !std::isfinite(y)) return x == y || (std::isnan(x) && std::isnan(y));
  return std::abs(x - y) <= 1e-9 * std::max({1.0, std::abs(x), std::abs(y)});
}

// The functions that follow say what is wrong, or nothing.

std::string fault_in_format(const Matrix& x) {
  if (!x.is_sparse()) return "";
  const Csr& csr = x.csr();
  if (csr.rows() != x.rows()) return "the sparse result has the wrong number of row starts";
  for (Index r = 0; r < x.rows(); ++r) {
    const SparseRow row = csr.row(r);
    for (Index i = 0; i < row.size; ++i) {
      if (row.values[i] == 0) return fmt::format("row {} stores a zero", r + 1);
      if (row.columns[i] <= (i > 0 ? row.columns[i - 1] : -1) || row.columns[i] >= x.cols())
        return fmt::format("the columns of row {} are out of order", r + 1);
    }
  }
  return "";
}

std::string difference(const Matrix& wanted, const Matrix& got) {
  if (!wanted.same_shape(got)) return fmt::format("{} instead of {}", got.shape(), wanted.shape());
  if (std::string fault = fault_in_format(got); !fault.empty()) return fault;
  const Matrix first = wanted.dense(), second = got.dense();
  const double *x = first.cells(), *y = second.cells();
  for (Index i = 0, count = first.size(); i < count; ++i)
    if (x[i] != y[i] && !is_close(x[i], y[i]))
      return fmt::format("cell ({}, {}) is {} instead of {}", i / got.cols() + 1, i % got.cols() + 1, y[i], x[i]);
  return "";
}

std::string text_of(const Value& value) {
  const hops::Operator& to_string = hops::get_operator("toString");
  Arguments arguments;
  for (const hops::Parameter& parameter : to_string.signature().parameters)
    arguments.push_back(parameter.fallback.value_or(value));
  return to_string.call(arguments).text();
}

std::string difference(const Value& wanted, const Value& got) {
  if (wanted.kind() != got.kind()) return fmt::format("{} instead of {}", describe(got), describe(wanted));
  if (got.is_none()) return "";
  if (got.is_matrix()) return difference(wanted.matrix(), got.matrix());
  if (got.is_number())
    return is_close(wanted.number(), got.number()) ? ""
                                                   : fmt::format("{} instead of {}", got.number(), wanted.number());
  if (got.kind() != Kind::List)
    return text_of(wanted) == text_of(got) ? "" : text_of(got) + " instead of " + text_of(wanted);
  if (wanted.as<List>().size() != got.as<List>().size()) return "a list of another length";
  for (Index i = 0; i < got.as<List>().size(); ++i)
    if (std::string fault = difference(wanted.as<List>().entries[i], got.as<List>().entries[i]); !fault.empty())
      return fmt::format("in result {}, {}", i + 1, fault);
  return "";
}

std::string fault_in_shape_rule(const hops::Operator& op, const Arguments& arguments, const Value& result,
                                bool all_finite) {
  std::vector<Facts> inputs;
  for (const Value& argument : arguments) inputs.emplace_back(Facts::of(argument)).exact = true;
  const Facts promised = op.infer(inputs), real = Facts::of(result);
  const bool type_holds = promised.type == real.type || promised.type == Facts::Type::Unknown ||
                          (promised.type == Facts::Type::Scalar && real.is_scalar()) ||
                          (promised.type == Facts::Type::Number && real.is_number());
  if (!type_holds) return "the shape rule does not expect " + describe(result);
  if (!result.is_matrix()) return "";
  const auto fits = [](Index size, Index exact, Index most) {
    return exact != hops::unknown ? size == exact : most == hops::unknown || size <= most;
  };
  if (!fits(real.rows, promised.rows, promised.most_rows) || !fits(real.cols, promised.cols, promised.most_cols))
    return fmt::format("the shape rule expects {} x {} (at most {} x {}), but the result is {}", promised.rows,
                       promised.cols, promised.most_rows, promised.most_cols, result.matrix().shape());
  // The planner cannot foresee that NaN will fill a sparse result, and for cell-wise operators it guesses at signs.
  const bool is_cellwise = op.def().cell || op.name() == "min" || op.name() == "max";
  if (all_finite && !is_cellwise && promised.nonzeros >= 0 && result.matrix().range().is_finite() &&
      static_cast<double>(result.matrix().nonzeros()) > promised.nonzeros + 0.5)
    return fmt::format("the shape rule expects at most {} non-zeros, but there are {}", promised.nonzeros,
                       result.matrix().nonzeros());
  return "";
}

struct Outcome {
  Value result;
  std::string refusal;
};

Outcome run(const hops::Operator& op, Arguments arguments) {
  try {
    return {op.call(arguments), ""};
  } catch (const Error& error) {
    return {{}, error.what()};
  }
}

// Fresh copies. Bit i of `sparse` gives the format of the i-th matrix; a fourth and later ones reuse the bits.
Arguments stored_as(Arguments arguments, unsigned sparse) {
  int count = 0;
  for (Value& argument : arguments) {
    if (!argument.is_matrix()) continue;
    if (sparse >> count++ % 3 & 1)
      argument = argument.matrix().sparse();
    else
      argument.matrix().mutable_cells();
  }
  return arguments;
}

struct Call {
  std::string form;
  Arguments arguments;
  bool has_special_values;
  Outcome wanted;  // With dense operands on one thread.
};

// With `keeps_operands` the caller holds on to them, and otherwise the kernel may reuse their memory.
std::string fault_in_call(const hops::Operator& op, const Call& call, unsigned sparse, bool keeps_operands) {
  const Arguments held = stored_as(call.arguments, sparse);
  const Outcome got = run(op, keeps_operands ? held : stored_as(call.arguments, sparse));
  if (got.refusal.empty() != call.wanted.refusal.empty())
    return fmt::format("only one of the two calls is refused: {}{}", got.refusal, call.wanted.refusal);
  for (std::size_t i = 0; keeps_operands && i < held.size(); ++i)
    if (held[i].is_matrix() && !difference(call.arguments[i], held[i]).empty()) return "an operand was changed";
  if (!got.refusal.empty()) return "";
  const std::string fault = difference(call.wanted.result, got.result);
  return fault.empty() ? fault_in_shape_rule(op, held, got.result, !call.has_special_values) : fault;
}

std::string summary_of(const Arguments& arguments) {
  std::string text;
  for (const Value& argument : arguments)
    text += (text.empty() ? "" : ", ") + (argument.is_scalar() ? text_of(argument) : describe(argument));
  return text;
}

std::string first_fault(const hops::Operator& op, const std::vector<Call>& calls) {
  for (const int threads : {1, 8}) {
    set_thread_count(threads);
    for (const Call& call : calls) {
      const auto matrices = std::ranges::count_if(call.arguments, &Value::is_matrix);
      for (unsigned sparse = 0; sparse < 1U << std::min<Index>(matrices, 3); ++sparse)
        if (const std::string fault = fault_in_call(op, call, sparse, threads == 1); !fault.empty())
          return fmt::format("{}({}) in the form \"{}\" with sparse bits {:03b} on {} threads: {}", op.name(),
                             summary_of(call.arguments), call.form, sparse, threads, fault);
    }
  }
  return "";
}

void check_operator(const hops::Operator& op, const Forms& forms, std::vector<ArgumentMaker>& makers,
                    const std::vector<Trial>& trials) {
  set_thread_count(1);
  std::vector<Call> calls;
  for (const std::string& form : forms) {
    std::size_t accepted = 0;
    for (std::size_t t = 0; t < trials.size(); ++t) {
      const Arguments arguments = makers[t].make(form, op.signature());
      calls.push_back({form, arguments, trials[t].has_special_values, run(op, stored_as(arguments, 0))});
      accepted += calls.back().wanted.refusal.empty();
    }
    if (accepted == 0) FAIL_CHECK(op.name() << " refuses the form \"" << form << "\": " << calls.back().wanted.refusal);
  }
  const std::string fault = first_fault(op, calls);
  INFO(fault);
  CHECK(fault.empty());
}

bool may_take_a_matrix(const hops::OpDef& def) {
  const std::string_view parameters = def.signature.substr(0, def.signature.rfind("->"));
  return std::ranges::any_of(std::array{": matrix", ": any", "..."},
                             [&](const char* type) { return parameters.find(type) != std::string_view::npos; });
}

template <class Visit>
void for_each_operator(const Visit& visit) {
  std::map<std::string_view, const hops::Operator*> operators;
  for (const std::string_view name : hops::operator_names())
    if (const hops::Operator* op = hops::find_operator(name)) operators[op->name()] = op;
  for (const auto& [name, op] : operators) visit(*op);
}

TEST_CASE("every operator on matrices has forms to test, or a reason to have none") {
  for_each_operator([](const hops::Operator& op) {
    INFO("test/unit/operator_forms.cpp must list " << op.name() << " once");
    if (may_take_a_matrix(op.def())) CHECK(forms_of(op).empty() == is_exempt(op));
  });
}

TEST_CASE("storage and threads do not show in results") {
  const int threads = thread_count();
  const std::vector<Trial> trials = make_trials();
  std::vector<ArgumentMaker> makers;
  for (const Trial& trial : trials) makers.emplace_back(trial, makers.size() + 1);
  for_each_operator([&](const hops::Operator& op) { check_operator(op, forms_of(op), makers, trials); });
  set_thread_count(threads);
}

}  // namespace
}  // namespace hoplop::test
