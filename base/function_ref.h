#pragma once

#include <type_traits>
#include <utility>

namespace castlint {

template <typename Signature>
class FunctionRef;

// A callable that is borrowed for the length of a call, without the allocation of std::function.
template <typename Result, typename... Parameters>
class FunctionRef<Result(Parameters...)> {
 public:
  template <typename Callable>
    requires std::is_invocable_r_v<Result, const Callable&, Parameters...>
  FunctionRef(const Callable& callable)  // NOLINT(google-explicit-constructor): lambdas convert at the call
      : callable_(&callable), call_([](const void* target, Parameters... parameters) -> Result {
          return (*static_cast<const Callable*>(target))(std::forward<Parameters>(parameters)...);
        }) {}

  Result operator()(Parameters... parameters) const {
    return call_(callable_, std::forward<Parameters>(parameters)...);
  }

 private:
  const void* callable_;
  Result (*call_)(const void*, Parameters...);
};

}  // namespace castlint
