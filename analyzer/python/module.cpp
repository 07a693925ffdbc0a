#include "analyzer/python/module.h"

#include <algorithm>
#include <utility>

#include "analyzer/python/parser.h"
#include "analyzer/source/hash.h"

namespace castlint {

Module::Module(std::shared_ptr<const SourceFile> source)
    : path_(source->path()), loaded_(true), source_(std::move(source)) {
  scan();
  digest_ = Digest::of(outline_, source_->text());
}

const SourceFile& Module::source() const {
  Footprint::read(this);
  if (loaded_.load(std::memory_order_acquire)) return *source_;
  const std::lock_guard lock(loading_);
  try {
    if (!loaded_) source_ = SourceFile::load(path_);
  } catch (const Error&) {
    throw Stale();
  }
  if (hash_of(source_->text()) != digest_.content) throw Stale();
  loaded_ = true;
  return *source_;
}

void Module::scan() const {
  const std::string_view text = source().text();
  const std::lock_guard lock(loading_);
  if (scanned_) return;
  outline_ = scan_outline(text);
  const std::vector<Unit>& all = outline_.units;
  slots_ = std::make_unique<Slot[]>(all.size());
  for (uint32_t index = 0; index < all.size(); ++index) {
    if (all[index].parent >= 0) continue;
    for (const uint32_t name : all[index].binds.hashes()) binders_.emplace_back(name, index);
  }
  std::ranges::sort(binders_);
  binders_.erase(std::unique(binders_.begin(), binders_.end()), binders_.end());
  scanned_ = true;
}

const Tree& Module::tree(const Unit& unit) const {
  const ptrdiff_t index = &unit - units().data();
  Slot& slot = slots_[index];
  if (const Tree* known = slot.ready.load(std::memory_order_acquire)) return *known;
  std::call_once(slot.once, [&] { slot.tree = std::make_unique<Tree>(parse_unit(source_->text(), unit)); });
  return *(slot.ready = slot.tree.get());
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

const std::vector<const Node*>* Module::occurrences(const Node& name) const {
  const Unit* own = name.index != Node::kNotLocal ? unit_at(name.span.begin) : nullptr;
  const std::vector<Unit>& all = units();
  const std::lock_guard lock(searching_);
  const auto [entry, fresh] = occurrences_.try_emplace({own, name.index, name.text()}, std::vector<const Node*>());
  std::optional<std::vector<const Node*>>& found = entry->second;
  for (const Unit& unit : !fresh ? std::span<const Unit>() : own != nullptr ? std::span(own, 1) : all) {
    if (!found || !unit.mentions.has(name.text())) continue;
    walk(tree(unit).root(), [&](const Node& node) {
      if (node.is(NodeKind::Name) && node.index == name.index && node.text() == name.text()) found->push_back(&node);
    });
    if (tree(unit).problem) found.reset();
  }
  return found ? &*found : nullptr;
}

bool Module::mentions(std::string_view name) const {
  Footprint::read(this);
  return digest_.mentions.has(name);
}

std::vector<const Unit*> Module::binders(std::string_view name) const {
  const uint32_t hash = NameSet::hash(name);
  const std::vector<Unit>& all = units();
  std::vector<const Unit*> found;
  auto entry = std::lower_bound(binders_.begin(), binders_.end(), std::pair(hash, 0U));
  for (; entry != binders_.end() && entry->first == hash; ++entry) found.push_back(&all[entry->second]);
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
