#pragma once

#include "base/text.h"
#include "search/uses.h"

namespace castlint {

// A Name, Attribute, Keyword or String that spells one of the words of a row.
struct SeedWord {
  const Node& node;
  const Unit& unit;

  const Node& parent() const { return *node.parent(); }
  bool is(uint32_t ways) const {
    return (node.is(NodeKind::Name) || node.is(NodeKind::Attribute)) && (usage_of(node) & ways) != 0;
  }
  bool is_method_call() const { return node.is(NodeKind::Attribute) && is(kCalled); }
  bool is_of(std::string_view owner) const {
    return node.is(NodeKind::Name) || (node.is(NodeKind::Attribute) && node[0].text() == owner);
  }
  bool is_of_torch() const { return is_of("torch") || is_of("th") || is_of("T"); }

  // The comparison in which it is an operand, alone or in a collection.
  const Node* comparison() const {
    const Node* holder = node.parent();
    if (one_of(holder->kind, {NodeKind::Tuple, NodeKind::List, NodeKind::Set})) holder = holder->parent();
    if (holder->is(NodeKind::Comparison)) holder = holder->parent();
    return holder->is(NodeKind::Compare) ? holder : nullptr;
  }

  template <typename Test>
  bool is_compared_with(const Test& test) const {
    const Node* compare = comparison();
    for (const Node& side : compare != nullptr ? compare->children() : std::span<const Node>()) {
      const Node& operand = side.is(NodeKind::Comparison) ? side[0] : side;
      if (operand.span.contains(node.span)) continue;
      if (one_of(operand.kind, {NodeKind::Tuple, NodeKind::List, NodeKind::Set})
              ? std::ranges::any_of(operand.children(), test)
              : test(operand))
        return true;
    }
    return false;
  }
};

// Words, separated by spaces, and the test that says whether one of them is a seed where it stands.
struct SeedRow {
  std::string_view words;
  bool (*test)(const SeedWord&);
  bool under_any_name = false;
  // For a common word: what must stand beside it, which spares parsing most code that mentions it.
  bool (*fits)(char before, char after) = nullptr;
};

std::span<const SeedRow> seed_table();

}  // namespace castlint
