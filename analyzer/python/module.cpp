#include "analyzer/python/module.h"

#include <algorithm>
#include <utility>

#include "analyzer/python/parser.h"
#include "analyzer/python/scopes.h"
#include "base/hash.h"

namespace castlint {

Module::Module(std::shared_ptr<const SourceFile> source)
    : path_(source->path()), loaded_(true), source_(std::move(source)) {
  scan();
  digest_ = Digest::of(outline_, source_->text());
}

const SourceFile& Module::source() const {
  note_glance();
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
  slots_ = std::make_unique<Slot[]>(outline_.units.size());
  scanned_ = true;
}

const Tree& Module::tree(const Unit& unit) const {
  Slot& slot = slots_[&read(unit) - outline_.units.data()];
  return slot.tree.get([&] { return parse_unit(source_->text(), unit); });
}

const Unit& Module::read(const Unit& unit) const {
  const std::vector<Unit>& all = units();
  const auto index = static_cast<uint32_t>(&unit - all.data());
  note(index);
  return all[index];
}

const Unit* Module::unit_at(uint32_t offset) const {
  const std::vector<Unit>& all = units();
  const auto after = std::ranges::upper_bound(all, offset, {}, [](const Unit& unit) { return unit.span.begin; });
  return after == all.begin() ? nullptr : &*std::prev(after);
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

std::span<const Node* const> Module::bindings_in(const Node& scope, std::string_view name) const {
  const std::lock_guard lock(searching_);
  const auto [entry, fresh] = bindings_.try_emplace(&scope);
  std::vector<const Node*>& all = entry->second;
  if (fresh) {
    const bool function = !scope.is(NodeKind::Block);
    for (const Node& parameter : function ? scope.parameters() : std::span<const Node>()) all.push_back(&parameter[0]);
    for_each_binding(function ? scope.body() : scope, [&](const Node& binding) { all.push_back(&binding); });
    std::ranges::stable_sort(all, {}, &Node::text);
  }
  return std::ranges::equal_range(all, name, {}, &Node::text);
}

bool Module::mentions(std::string_view name) const {
  const uint32_t hash = NameSet::hash(name);
  note(kShape);
  note(hash);
  return digest_.mentions.has(hash);
}

std::vector<uint32_t> Module::changes_since(const Digest& earlier) const {
  if (earlier.content == digest_.content) return {};
  if (earlier.shape != digest_.shape) return {key_of(kWhole), key_of(kShape)};
  std::vector<uint32_t> keys{key_of(kWhole)};
  for (uint32_t index = 0; index < digest_.unit_count(); ++index) {
    if (digest_.unit_content(index) != earlier.unit_content(index)) keys.push_back(key_of(index));
  }
  for (const auto& [one, other] : {std::pair(&earlier, &digest_), {&digest_, &earlier}}) {
    for (const uint32_t name : one->mentions.hashes()) {
      if (!other->mentions.has(name)) keys.push_back(key_of(name));
    }
  }
  return keys;
}

const Body& Module::body(const Unit* owner) const {
  const std::vector<Unit>& all = units();
  const auto parent = static_cast<int32_t>(owner == nullptr ? -1 : owner - all.data());
  return (owner == nullptr ? body_ : slots_[parent].body).get([&] { return Body(all, parent); });
}

}  // namespace castlint
