#include "rules/surroundings.h"

#include "analyzer/python/branches.h"
#include "analyzer/python/references.h"
#include "analyzer/python/scopes.h"
#include "base/text.h"

namespace castlint {

bool is_under_test_of(Site site, std::string_view subjects) {
  return any_deciding_test(*site.node, [&](const Node& test, bool /*outcome*/) {
    const std::string text = lowercase(site.at(test).text());
    return std::ranges::any_of(words(subjects), [&](std::string_view word) { return contains(text, word); });
  });
}

bool is_under_test_of_name(Site site, std::string_view name) {
  return any_deciding_test(*site.node, [&](const Node& test, bool /*outcome*/) {
    return !test.parent()->is(NodeKind::Assert) && name != "self" &&
           std::ranges::count(names_of(site.at(test).text()), name) > 0;
  });
}

bool is_in_try(Site site) {
  for (const Node* node = site.node; node->parent() != nullptr; node = node->parent()) {
    const Node& outer = *node->parent();
    if (outer.is(NodeKind::Handler) || (outer.is(NodeKind::Try) && node == &outer[0] && outer[1].is(NodeKind::Handler)))
      return true;
  }
  return false;
}

const Node* unread_parameter(Site site, std::string_view name) {
  const Node* function = enclosing_definition(*site.node);
  if (function == nullptr || !function->is(NodeKind::Function) || site.unit()->mentions.has("locals")) return nullptr;
  const auto found = std::ranges::find(function->parameters(), name, &Node::text);
  const std::optional<References> references =
      found != function->parameters().end() ? find_references(*site.module, (*found)[0]) : std::nullopt;
  return references && references->uses.empty() ? &*found : nullptr;
}

}  // namespace castlint
