#include "analyzer/python/branches.h"

#include "base/text.h"

namespace castlint {
namespace {

// Looking further back from each statement of a long block would take quadratic time.
constexpr size_t kEarlierStatements = 64;

bool is_branch_that_leaves(const Node& statement) {
  return statement.is(NodeKind::If) && statement[1].size > 0 &&
         one_of(statement[1].back().kind, {NodeKind::Return, NodeKind::Raise, NodeKind::Continue});
}

}  // namespace

bool any_deciding_test(const Node& node, FunctionRef<bool(const Node&, bool)> accepts) {
  const auto decides_the_rest = [&](const Node& earlier) {
    const bool asserts = earlier.is(NodeKind::Assert);
    return (asserts || is_branch_that_leaves(earlier)) && accepts(earlier[0], asserts);
  };
  for (const Node* inner = &node; inner->parent() != nullptr; inner = inner->parent()) {
    const Node& outer = *inner->parent();
    const std::span<const Node> before(outer.children().data(), inner);
    const auto leads_here = [&](const Node& test) {
      return !test.is(NodeKind::Block) && accepts(test, &test + 1 == inner);
    };
    if (outer.is(NodeKind::Conditional) && inner != &outer[1] && accepts(outer[1], inner == &outer[0])) return true;
    if (outer.is(NodeKind::If) && std::ranges::any_of(before, leads_here)) return true;
    if (outer.is(NodeKind::Block) && outer.parent() != nullptr &&
        std::ranges::any_of(before.last(std::min(before.size(), kEarlierStatements)), decides_the_rest))
      return true;
  }
  return false;
}

}  // namespace castlint
