#include "analyzer/project/patches.h"

#include <set>

#include "analyzer/python/lexer.h"
#include "analyzer/python/references.h"
#include "analyzer/python/scopes.h"
#include "base/text.h"

namespace castlint {
namespace {

constexpr std::string_view kParts[kPatchableParts] = {
    "cuda",
    "to",
    "Tensor __new__ __init__",
    ("FloatTensor DoubleTensor HalfTensor BFloat16Tensor LongTensor IntTensor ShortTensor CharTensor ByteTensor "
     "BoolTensor"),
    "tensor as_tensor",
    "empty zeros ones full rand randn",
    "type new new_empty new_zeros new_ones new_full new_tensor fill_ zero_ uniform_ normal_ view_as",
    "Variable detach requires_grad_",
    "amp autocast GradScaler custom_fwd custom_bwd",
    "set_default_tensor_type set_default_dtype get_default_dtype",
};
constexpr uint32_t kAllParts = (1U << kPatchableParts) - 1;

const std::map<std::string_view, uint32_t>& parts_by_word() {
  static const auto table = [] {
    std::map<std::string_view, uint32_t> made;
    for (uint32_t part = 0; part < kPatchableParts; ++part) {
      for (const std::string_view word : words(kParts[part])) made[word] = 1U << part;
    }
    return made;
  }();
  return table;
}

uint32_t part_of(std::string_view word) {
  const auto found = parts_by_word().find(word);
  return found == parts_by_word().end() ? 0 : found->second;
}

bool holds_parts(std::string_view owner) {
  return owner == "torch" ||
         (owner.starts_with("torch.") &&
          (owner.ends_with("Tensor") || one_of(last_component(owner), {"cuda", "cpu", "amp", "autograd"})));
}

uint32_t part_at(std::string_view path) {
  return holds_parts(path.substr(0, path.rfind('.'))) ? part_of(last_component(path)) : 0;
}

// `setattr(torch, "name", ...)`, and the forms of `unittest.mock` and pytest.
void add_call(const Module& module, const Node& call, Patches& patches) {
  const std::string_view callee = call[0].text();
  if (call.size < 2 || !one_of(callee, {"setattr", "patch", "object"})) return;
  uint32_t& parts = callee == "setattr" && call[0].is(NodeKind::Name) ? patches.lasting : patches.undone;
  if (call[1].is(NodeKind::String)) {
    parts |= part_at(call[1].text());
  } else if (call.size > 2 && holds_parts(imported_path(module, call[1]))) {
    parts |= call[2].is(NodeKind::String) ? part_of(call[2].text()) : kAllParts;
  }
}

bool may_patch(const Unit& unit) {
  return unit.mentions.has("setattr") || unit.mentions.has("patch") ||
         (!unit.stores.hashes().empty() &&
          std::ranges::any_of(parts_by_word(), [&](const auto& entry) { return unit.stores.has(entry.first); }));
}

}  // namespace

Patches patches_in(const Module& module) {
  Patches patches;
  const NameSet& stored = module.outline().foreign_stores;
  const bool stores = !stored.hashes().empty() &&
                      std::ranges::any_of(parts_by_word(), [&](const auto& entry) { return stored.has(entry.first); });
  if (!stores && !module.mentions("setattr") && !module.mentions("patch")) return patches;
  std::map<std::string, std::vector<const Node*>> assignments;
  for (const Unit& unit : module.units()) {
    for (const Node& node : may_patch(unit) ? std::span(module.tree(unit).nodes) : std::span<const Node>()) {
      if (node.is(NodeKind::Call)) add_call(module, node, patches);
      if (!node.is(NodeKind::Attribute) || part_of(node.text()) == 0) continue;
      const Node* target = one_of(node.parent()->kind, {NodeKind::Tuple, NodeKind::List}) ? node.parent() : &node;
      if (target->parent()->is(NodeKind::Assign) && target != &target->parent()->back())
        assignments[imported_path(module, node)].push_back(target->parent());
    }
  }
  for (const auto& [path, statements] : assignments) {
    // Functions replace it, and one gives it back from where it was saved.
    const auto restores = [&](const Node* statement) {
      const Node& value = statement->back();
      return is_pure(value) && std::ranges::any_of(module.units(), [&](const Unit& unit) {
               return unit.mentions.has(value.text()) &&
                      std::ranges::any_of(module.tree(unit).nodes, [&](const Node& save) {
                        return save.is(NodeKind::Assign) && save[0].text() == value.text() &&
                               imported_path(module, save.back()) == path;
                      });
             });
    };
    if (part_at(path) == 0) continue;
    const bool undone =
        std::ranges::all_of(statements, [](const Node* one) { return enclosing_definition(*one) != nullptr; }) &&
        std::ranges::any_of(statements, restores);
    (undone ? patches.undone : patches.lasting) |= part_at(path);
  }
  return patches;
}

uint32_t patchable_parts(std::string_view code) {
  uint32_t parts = 0;
  Lexer lexer(code);
  for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next())
    parts |= token.kind == TokenKind::Name ? part_of(lexer.text(token)) : 0;
  return parts;
}

}  // namespace castlint
