#pragma once

#include <type_traits>
#include <utility>

namespace hoplop {

template <class Signature>
class FunctionRef;

// A borrowed callable, for parameters: unlike std::function it never allocates, and its header is light.
template <class Result, class... Parameters>
class FunctionRef<Result(Parameters...)> {
 public:
  template <class F, class = std::enable_if_t<std::is_invocable_r_v<Result, const F&, Parameters...>>>
  FunctionRef(const F& function)
      : function_(&function), call_([](const void* target, Parameters... arguments) -> Result {
          return (*static_cast<const F*>(target))(std::forward<Parameters>(arguments)...);
        }) {}

  Result operator()(Parameters... arguments) const { return call_(function_, std::forward<Parameters>(arguments)...); }

 private:
  const void* function_;
  Result (*call_)(const void*, Parameters...);
};

}  // namespace hoplop
