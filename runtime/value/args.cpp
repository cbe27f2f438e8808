#include "runtime/value/args.hpp"

namespace hoplop {

void Args::refuse(std::size_t i, std::string_view wanted) const {
  const std::string parameter = i < names_.parameters.size() ? fmt::format("the argument '{}'", names_.parameters[i])
                                                             : fmt::format("argument {}", i + 1);
  throw Error("{} of {} must be {}, but it is {}", parameter, name(), wanted,
              values_[i].is_none() ? "missing" : describe(values_[i]));
}

double Args::lone_cell(std::size_t i) const {
  if (!values_[i].is_matrix() || values_[i].matrix().size() != 1) refuse(i, "a number");
  return values_[i].matrix().at(0, 0);
}

}  // namespace hoplop
