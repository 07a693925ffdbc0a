#include "fixers/torch_name.h"

#include "analyzer/python/references.h"
#include "analyzer/python/scopes.h"
#include "base/text.h"

namespace castlint {
namespace {

using K = NodeKind;

bool binds_torch(const Node* binding) {
  const Node& alias = *binding->parent();
  return alias.is(K::Alias) && alias.parent()->is(K::Import) &&
         (alias.op == Op::As ? alias.text() : binding->text()) == "torch";
}

// As in `except ImportError: torch = None`.
bool binds_none(const Node* binding) {
  return binding->parent()->is(K::Assign) && binding->parent()->back().is(K::None);
}

bool means_torch(const std::vector<const Node*>& bindings) {
  return std::ranges::any_of(bindings, binds_torch) &&
         std::ranges::all_of(bindings, [](const Node* binding) { return binds_torch(binding) || binds_none(binding); });
}

// Whether `statement` has run to its end whenever `place` runs.
bool dominates(const Node& statement, const Node& place) {
  const Node& block = *statement.parent();
  const Node* holder = block.parent();
  if (statement.span.end > place.span.begin) return false;
  if (holder == nullptr || block.span.contains(place.span)) return true;
  const auto goes_on = [](const Node& part) { return part.is(K::Handler) && !part.back().back().is(K::Raise); };
  return holder->is(K::Try) && &block == &(*holder)[0] && std::ranges::none_of(holder->children(), goes_on) &&
         dominates(*holder, place);
}

const Node& first_name(const Node& node) {
  const Node* first = &node;
  while (first->is(K::Attribute) || first->is(K::Call)) first = &(*first)[0];
  return *first;
}

class Speller {
 public:
  Speller(const Module& module, const Node& place) : module_(module), place_(place) {
    if (const Node& first = first_name(place); first.is(K::Name)) {
      std::vector<const Node*> all = bindings(first.text());
      std::erase_if(all, binds_none);
      if (all.size() == 1 && !all[0]->parent()->is(K::Parameter)) witness_ = &statement_of(*all[0]);
    }
  }

  std::optional<TorchSpelling> run() const {
    if (const std::string_view own = own_spelling(); !own.empty()) return TorchSpelling{std::string(own)};
    const Node* neighbour = nullptr;
    for (const ImportedName& import : module_.outline().imports) {
      if (import.module != "torch" && !import.module.starts_with("torch.")) continue;
      const std::string_view name = !import.alias.empty() ? import.alias : !import.name.empty() ? import.name : "torch";
      const std::vector<const Node*> all = bindings(name);
      for (const Node* binding : all) {
        if (!binding->parent()->is(K::Alias) || !has_run(statement_of(*binding))) continue;
        if (binds_torch(binding) && means_torch(all)) return TorchSpelling{std::string(name)};
        if (neighbour == nullptr) neighbour = &statement_of(*binding);
      }
    }
    if (neighbour == nullptr) neighbour = import_of_callee();
    return neighbour != nullptr ? import_before(*neighbour) : std::nullopt;
  }

 private:
  std::vector<const Node*> bindings(std::string_view name) const { return bindings_visible_at(module_, place_, name); }

  bool has_run(const Node& statement) const {
    return dominates(statement, place_) ||
           (witness_ != nullptr && (&statement == witness_ || dominates(statement, *witness_)));
  }

  // The spelling that the code itself uses here is sure to work.
  std::string_view own_spelling() const {
    if (const Node& first = first_name(place_); first.is(K::Name) && means_torch(bindings(first.text())))
      return first.text();
    for (const Node& given : place_.is(K::Call) ? place_.children().subspan(1) : std::span<const Node>()) {
      const Node& first = first_name(given.is(K::Keyword) ? given[0] : given);
      if (first.is(K::Name) && means_torch(bindings(first.text()))) return first.text();
    }
    return {};
  }

  // The import that the code here gets its class from, where it does not name PyTorch.
  const Node* import_of_callee() const {
    if (witness_ != nullptr && one_of(witness_->kind, {K::Import, K::ImportFrom})) return witness_;
    for (const uint32_t index : module_.outline().star_imports) {
      const Node& root = module_.tree(module_.units()[index]).root();
      if (root.size > 0 && root[0].is(K::ImportFrom) && has_run(root[0])) return &root[0];
    }
    return nullptr;
  }

  std::optional<TorchSpelling> import_before(const Node& neighbour) const {
    // The new import must bind the very variable that `torch` is at the place, and take it from nobody.
    const std::vector<const Node*> existing = bindings("torch");
    const Node* scope = enclosing_definition(neighbour);
    if (existing.empty() ? scope != nullptr && has_name(module_, "torch")
                         : !means_torch(existing) || enclosing_definition(*existing[0]) != scope)
      return std::nullopt;
    const SourceFile& source = module_.source();
    const Span line = source.line_around(neighbour.span.begin);
    const std::string_view indentation = source.text({line.begin, neighbour.span.begin});
    if (!trim(indentation).empty()) return std::nullopt;
    return TorchSpelling{"torch",
                         Edit{{line.begin, line.begin},
                              std::string(indentation).append("import torch").append(source.newline_at(line.begin))}};
  }

  const Module& module_;
  const Node& place_;
  // The only statement that binds the first name at the place. It has run, or the place fails as it is.
  const Node* witness_ = nullptr;
};

}  // namespace

std::optional<TorchSpelling> spell_torch(const Module& module, const Node& place) {
  return Speller(module, place).run();
}

}  // namespace castlint
