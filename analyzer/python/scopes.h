#pragma once

#include "analyzer/python/syntax.h"

namespace castlint {

// Marks the names that are bound, fills the tree's scopes and variables, and ties each local name to its variable.
// Names of a module or of a class body stay kNotLocal.
void resolve_scopes(Tree& tree);

// Calls `visit` on each Name that `node` binds in the scope where it stands.
template <typename Visit>
void for_each_binding(const Node& node, const Visit& visit) {
  if (!node.binds || node.is(NodeKind::Lambda)) return;
  if (node.is(NodeKind::Name)) return visit(node);
  if (node.is(NodeKind::Function) || node.is(NodeKind::Class)) return visit(node[0]);
  if (node.is(NodeKind::ForClause)) return for_each_binding(node[1], visit);
  for (const Node& child : node.children()) {
    if (child.binds) for_each_binding(child, visit);
  }
}

// The Function, Lambda or Class whose body holds `node`; null at the top of a unit.
const Node* enclosing_definition(const Node& node);

inline bool binds(const Node& code, std::string_view name) {
  bool found = false;
  for_each_binding(code, [&](const Node& target) { found = found || target.text() == name; });
  return found;
}

}  // namespace castlint
