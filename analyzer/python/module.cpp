#include "analyzer/python/module.h"

#include <algorithm>
#include <utility>

#include "analyzer/python/parser.h"

namespace castlint {

Module::Module(std::shared_ptr<const SourceFile> source)
    : source_(std::move(source)), outline_(scan_outline(source_->text())), slots_(new Slot[units().size()]) {
  for (uint32_t index = 0; index < units().size(); ++index) {
    if (units()[index].parent >= 0) continue;
    for (const uint32_t name : units()[index].binds.hashes()) binders_.emplace_back(name, index);
  }
  std::sort(binders_.begin(), binders_.end());
}

const Tree& Module::tree(const Unit& unit) const {
  Slot& slot = slots_[&unit - units().data()];
  std::call_once(slot.once, [&] { slot.tree = std::make_unique<Tree>(parse_unit(source_->text(), unit)); });
  return *slot.tree;
}

const Unit* Module::unit_at(uint32_t offset) const {
  const auto after = std::upper_bound(units().begin(), units().end(), offset,
                                      [](uint32_t at, const Unit& unit) { return at < unit.span.begin; });
  return after == units().begin() ? nullptr : &*std::prev(after);
}

const Tree& Module::tree_of(const Node& node) const {
  const Node* root = &node;
  while (root->parent() != nullptr) root = root->parent();
  return tree(*unit_at(root->span.begin));
}

bool Module::mentions(std::string_view name) const {
  const uint32_t hash = NameSet::hash(name);
  return std::any_of(units().begin(), units().end(), [hash](const Unit& unit) { return unit.mentions.has(hash); });
}

std::vector<const Unit*> Module::binders(std::string_view name) const {
  const uint32_t hash = NameSet::hash(name);
  std::vector<const Unit*> found;
  auto entry = std::lower_bound(binders_.begin(), binders_.end(), std::pair(hash, 0U));
  for (; entry != binders_.end() && entry->first == hash; ++entry) found.push_back(&units()[entry->second]);
  return found;
}

std::vector<const Unit*> Module::members(const Unit* owner) const {
  const auto parent = static_cast<int32_t>(owner == nullptr ? -1 : owner - units().data());
  std::vector<const Unit*> found;
  for (size_t index = parent + 1; index < units().size() && units()[index].parent >= parent; ++index) {
    if (units()[index].parent == parent) found.push_back(&units()[index]);
  }
  return found;
}

}  // namespace castlint
