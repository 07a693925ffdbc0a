#include "search/uses.h"

#include "base/text.h"

namespace castlint {
using K = NodeKind;

uint32_t way_of(const Node& word) {
  const Node& parent = *word.parent();
  if (parent.is(K::Call) && &parent[0] == &word) return kCalled;
  const Node* whole = &word;
  const auto spells_type = [](const Node& node) {
    return one_of(node.kind, {K::Tuple, K::List, K::Subscript}) || (node.is(K::Binary) && node.op == Op::BitOr);
  };
  while (spells_type(*whole->parent())) whole = whole->parent();
  const Node& holder = *whole->parent();
  if (holder.is(K::Class)) return kBase;
  if ((one_of(holder.kind, {K::Parameter, K::Annotated}) && &holder[1] == whole) ||
      (holder.is(K::Function) && &holder[3] == whole))
    return kAnnotation;
  if (!holder.is(K::Call) || holder.size != 3) return kPassed;
  if (one_of(holder[0].text(), {"isinstance", "issubclass"}) && &holder[2] == whole) return kTested;
  return one_of(holder[0].text(), {"cast", "super"}) && &holder[1] == whole ? kAnnotation : kPassed;
}

namespace {

uint32_t owner_of(const Node& word) {
  if (!word.is(K::Attribute)) return word.index == Node::kNotLocal ? kBare : Usage{};
  const Node& owner = word[0];
  if ((owner.is(K::Name) && one_of(owner.text(), {"self", "cls"})) || (owner.is(K::Call) && owner[0].text() == "super"))
    return kOnSelf;
  const Node* first = &owner;
  while (first->is(K::Attribute)) first = &(*first)[0];
  return first->is(K::Name) && first->index == Node::kNotLocal ? kOnGlobal : kOnOther;
}

}  // namespace

uint32_t usage_of(const Node& word) {
  const Node& parent = *word.parent();
  const bool bound =
      word.op == Op::Store || (parent.is(K::Assign) && &word != &parent.back()) ||
      (one_of(parent.kind, {K::Alias, K::Parameter, K::Function, K::Class, K::Annotated}) && &word == &parent[0]);
  return bound ? 0 : way_of(word) | owner_of(word);
}

std::vector<uint32_t> keepers(const Node& word) {
  const Node* holder = nullptr;
  size_t longest = 0;
  for (const Node* node = &word; node != nullptr; node = node->parent()) {
    if (node->is(K::Function) || node->is(K::Class) || (holder == nullptr && node->kind > K::Block)) holder = node;
    if (holder == nullptr && (node->is(K::Dict) || node->is(K::List))) longest = std::max<size_t>(longest, node->size);
  }
  std::vector<uint32_t> names;
  // From a long table, the evaluator takes only what it is asked for by a constant, and a class is seldom asked for so.
  const bool lost = longest > 16 && word.is(K::Name) && word.text()[0] <= 'Z';
  if (lost ||
      !one_of(holder->kind, {K::Assign, K::Annotated, K::Augmented, K::For, K::WithItem, K::Function, K::Class}))
    return names;
  const auto add = [&](const Node& node) {
    if (node.is(K::Name)) names.push_back(NameSet::hash(node.text()));
  };
  for (const Node& target : holder->is(K::WithItem)
                                ? holder->children().last(1)
                                : holder->children().first(holder->is(K::Assign) ? holder->size - 1 : 1))
    walk(target, add);
  return names;
}

std::vector<WordUse> uses_of(const Module& module, uint32_t name) {
  std::vector<WordUse> uses;
  const std::vector<Unit>& units = module.units();
  for (uint32_t index = 0; index < units.size(); ++index) {
    if (!units[index].mentions.has(name)) continue;
    // What a function imports for itself is local, and is the imported thing all the same.
    bool imported = false;
    for (const bool aliases : {true, false}) {
      for (const Node& node : module.tree(units[index]).nodes) {
        if (!(aliases ? node.is(K::Alias) : node.is(K::Name) || node.is(K::Attribute)) ||
            NameSet::hash((aliases ? node[0] : node).text()) != name)
          continue;
        imported = imported || aliases;
        const uint32_t usage = aliases ? 0 : usage_of(node);
        if (usage == 0) continue;
        std::vector<uint32_t> kept = units[index].kind == UnitKind::Statement ? keepers(node) : std::vector<uint32_t>();
        if (kept.empty()) kept.push_back(0);
        for (const uint32_t keeper : kept) {
          const WordUse use{index, usage | (imported && node.is(K::Name) ? kBare : Usage{}), keeper};
          if (use.usage >= kBare && std::ranges::count(uses, use) == 0) uses.push_back(use);
        }
      }
    }
  }
  return uses;
}

}  // namespace castlint
