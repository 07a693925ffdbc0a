#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rules/templates.h"

// Rewrites of type tests into tests of the dtype.
namespace castlint {

// Calls `visit` with each thing that a class, or a nest of tuples and unions, may hold, and the tuple that holds it.
template <typename Visit>
void for_each_member(const Value& types, const Visit& visit, const Value* holder = nullptr, bool doubtful = false) {
  if (!types.is(Kind::Tuple) && !types.is(Kind::Union)) return visit(types, holder, doubtful);
  for (size_t i = 0; i < types.items.size(); ++i) {
    for_each_member(*types.items[i], visit, types.is(Kind::Tuple) ? &types : holder,
                    doubtful || (types.is(Kind::Union) && types.guards[i].dropped()));
  }
  if (types.inner != nullptr) for_each_member(*types.inner, visit, &types, doubtful);
}

// The dtypes that a test accepts, and the one device type that it insists on, if it does.
struct Accepted {
  std::vector<Dtype> dtypes;
  std::optional<DeviceKind> device;

  void add(Dtype dtype, DeviceKind on);
  // The test as a person would write it, and a plainer one for the validator to hold it against.
  std::string test(const std::string& tensor, bool negated, const std::string& among = "") const;
  std::string reference(const std::string& tensor, bool negated) const;
};

// The machines on which a test against the legacy types of these names misses a tensor in silence.
OnlyOn where_it_misses(const Event& test, const std::vector<std::string>& names);

// For `isinstance(x, types)`. A variable that holds a tuple of types is rewritten with all of its uses.
std::optional<Proposal> rewrite_isinstance(const Event& call, const Context& context);

// For a comparison of something about `tensor` with legacy classes or their names; `before` has {0} for the tensor.
std::optional<Proposal> rewrite_type_comparison(const Event& comparison, const Node& tensor, std::string_view before,
                                                bool may_be_anything);

}  // namespace castlint
