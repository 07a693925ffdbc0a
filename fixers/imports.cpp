#include "fixers/imports.h"

#include <map>
#include <set>

#include "analyzer/python/lexer.h"
#include "analyzer/python/references.h"
#include "analyzer/python/scopes.h"
#include "base/text.h"

namespace castlint {
namespace {

using K = NodeKind;

bool binds_torch(const Node& binding) {
  const Node& alias = *binding.parent();
  return alias.is(K::Alias) && alias.parent()->is(K::Import) &&
         (alias.op == Op::As ? alias.text() : binding.text()) == "torch";
}

// Whether the import has run by the time that `place` does.
bool runs_before(const Node& import, const Node& place) {
  const Node& block = *import.parent();
  const Node* holder = block.parent();
  const bool deferred = enclosing_definition(place) != enclosing_definition(import);
  if (import.span.begin > place.span.begin && !deferred) return false;
  if (holder == nullptr || block.span.contains(place.span) || holder->is(K::Try)) return true;
  return holder->is(K::If) && holder->children()[0].text() != "TYPE_CHECKING" && holder->children()[0].is(K::Call);
}

std::vector<const Node*> imports_around(const Module& module, const Node& place) {
  std::vector<const Node*> found;
  const Unit* own = module.unit_at(place.span.begin);
  for (const Unit& unit : module.units()) {
    const std::string_view text = module.source().text(unit.span);
    const bool top = unit.kind == UnitKind::Statement && unit.parent < 0;
    if ((!top && &unit != own) || !contains(text, "import")) continue;
    walk(module.tree(unit).root(), [&](const Node& node) {
      if (!node.is(K::Import) && !node.is(K::ImportFrom)) return;
      const Node* owner = enclosing_definition(node);
      if ((owner == nullptr || owner->span.contains(place.span)) && runs_before(node, place)) found.push_back(&node);
    });
  }
  return found;
}

std::string_view first_name(const Node& node) {
  const Node* first = &node;
  while (first->is(K::Attribute) || first->is(K::Call)) first = &(*first)[0];
  return first->is(K::Name) ? first->text() : "";
}

// The names that a text reads: not attributes, and not what stands in comments.
std::set<std::string_view> names_in(std::string_view text) {
  std::set<std::string_view> names;
  Lexer lexer(text);
  bool after_dot = false;
  for (Token token = lexer.next(); token.kind != TokenKind::End; token = lexer.next()) {
    if (token.kind == TokenKind::Name && !after_dot) names.insert(lexer.text(token));
    after_dot = lexer.text(token) == ".";
  }
  return names;
}

// Annotations and `__all__` use names from inside strings.
bool named_in_string(const Module& module, std::string_view name) {
  bool found = false;
  for (const Unit& unit : module.units()) {
    if (!contains(module.source().text(unit.span), name)) continue;
    for (const Node& node : module.tree(unit).nodes) {
      if (!node.is(K::String) || !contains(node.text(), name) || node.parent()->is(K::Expression)) continue;
      const Node* holder = node.parent();
      while (one_of(holder->kind, {K::Tuple, K::List, K::Subscript, K::Binary})) holder = holder->parent();
      const bool annotation = one_of(holder->kind, {K::Parameter, K::Function, K::Annotated});
      found = found || node.text() == name || (annotation && names_in(node.text()).contains(name));
    }
  }
  return found;
}

// Takes some aliases out of an import, each with its comma, and its line when it has one to itself.
void remove_aliases(const SourceFile& source, const Node& statement, const std::set<const Node*>& unused,
                    std::vector<Edit>& edits) {
  if (unused.size() == statement.size) {
    const bool needed =
        statement.parent()->size == 1 && statement.parent()->parent() != nullptr;  // a block cannot be empty
    const bool commented = contains(source.text(statement.span), "#");
    if (const std::optional<Edit> edit = delete_statement(source, statement.span); edit && !needed && !commented)
      edits.push_back(*edit);
    return;
  }
  const Node* last_kept = &statement.back();
  while (unused.contains(last_kept)) --last_kept;
  for (const Node* alias : unused) {
    const bool comma = source.text().substr(alias->span.end).starts_with(',');
    const std::optional<Edit> line = delete_statement(source, {alias->span.begin, alias->span.end + (comma ? 1 : 0)});
    const Span span = alias < last_kept ? Span{alias->span.begin, (alias + 1)->span.begin}
                                        : Span{(alias - 1)->span.end, alias->span.end};
    if (line && (comma || alias == &statement.back()) && source.text(statement.span).ends_with(')')) {
      edits.push_back(*line);
    } else if (!contains(source.text(span), "#")) {
      edits.push_back({span, ""});
    }
  }
}

}  // namespace

std::optional<TorchSpelling> spell_torch(const Module& module, const Node& place) {
  const auto means_torch = [&](std::string_view name) {
    const std::vector<const Node*> bindings = bindings_visible_at(module, place, name);
    return std::any_of(bindings.begin(), bindings.end(), [](const Node* binding) { return binds_torch(*binding); }) &&
           std::all_of(bindings.begin(), bindings.end(), [](const Node* binding) {
             return binds_torch(*binding) ||
                    (binding->parent()->is(K::Assign) && binding->parent()->back().is(K::None));
           });
  };
  // The spelling that the code itself uses here is sure to work.
  std::string_view own;
  walk(place, [&](const Node& node) {
    if (own.empty() && node.is(K::Attribute) && node[0].is(K::Name) && &node[0] != &place &&
        node.text().ends_with("Tensor") && means_torch(node[0].text()))
      own = node[0].text();
  });
  if (own.empty() && !first_name(place).empty() && means_torch(first_name(place))) own = first_name(place);
  if (!own.empty()) return TorchSpelling{std::string(own)};

  const std::vector<const Node*> imports = imports_around(module, place);
  const Node* neighbour = nullptr;
  for (const Node* statement : imports) {
    for (const Node& alias : statement->children()) {
      if (alias[0] && binds_torch(alias[0]) && means_torch(alias[0].text()))
        return TorchSpelling{std::string(alias[0].text())};
    }
    const std::string_view from = statement->is(K::Import) ? (*statement)[0].text() : statement->text();
    const auto of_torch = [](std::string_view name) { return name == "torch" || name.starts_with("torch."); };
    const bool beside_torch =
        neighbour != nullptr && of_torch(neighbour->is(K::Import) ? (*neighbour)[0].text() : neighbour->text());
    if (from != "__future__" && !beside_torch &&
        (of_torch(from) || (neighbour == nullptr && statement->parent()->parent() == nullptr)))
      neighbour = statement;
  }
  if (neighbour == nullptr || !bindings_visible_at(module, place, "torch").empty()) return std::nullopt;
  const SourceFile& source = module.source();
  const Span line = source.line_around(neighbour->span.begin);
  const std::string_view indentation = source.text({line.begin, neighbour->span.begin});
  // An import inside a function makes the name local, which would break an earlier use of a star-imported `torch`.
  if (!trim(indentation).empty() || (enclosing_definition(*neighbour) != nullptr && has_name(module, "torch")))
    return std::nullopt;
  return TorchSpelling{"torch",
                       Edit{{line.begin, line.begin},
                            std::string(indentation).append("import torch").append(source.newline_at(line.begin))}};
}

std::vector<Edit> with_orphaned_imports_removed(const Project& project, const Module& module, std::vector<Edit> edits) {
  const SourceFile& source = module.source();
  if (source.path().ends_with("/__init__.py")) return edits;  // its imports are its exports
  std::set<std::string_view> written;
  std::vector<const Node*> erased;
  for (const Edit& edit : edits) {
    written.merge(names_in(edit.text));
    if (edit.span.size() == 0) continue;
    for (const Node& node : module.tree(*module.unit_at(edit.span.end - 1)).nodes) {
      if (node.is(K::Name) && node.op != Op::Store && edit.span.contains(node.span)) erased.push_back(&node);
    }
  }
  std::map<const Node*, std::set<const Node*>> unused;
  std::set<std::pair<std::string_view, int32_t>> seen;
  for (const Node* name : erased) {
    if (written.contains(name->text()) ||
        (name->index == Node::kNotLocal && !seen.emplace(name->text(), name->index).second))
      continue;
    const std::optional<References> references = find_references(module, *name);
    if (!references || references->bindings.empty()) continue;
    const auto gone = [&](const Node* use) { return std::find(erased.begin(), erased.end(), use) != erased.end(); };
    const auto imported = [](const Node* binding) { return binding->parent()->is(K::Alias); };
    if (!std::all_of(references->uses.begin(), references->uses.end(), gone) ||
        !std::all_of(references->bindings.begin(), references->bindings.end(), imported))
      continue;
    if (named_in_string(module, name->text()) ||
        (name->index == Node::kNotLocal && project.may_be_imported(module, name->text())))
      continue;
    const auto exported = [&](const Node* binding) {
      return contains(source.text(source.line_around(binding->span.begin)), "noqa");
    };
    if (std::any_of(references->bindings.begin(), references->bindings.end(), exported)) continue;
    for (const Node* binding : references->bindings) unused[binding->parent()->parent()].insert(binding->parent());
  }
  std::vector<Edit> removals;
  for (const auto& [statement, aliases] : unused) remove_aliases(source, *statement, aliases, removals);
  for (const Edit& removal : removals) {
    if (std::none_of(edits.begin(), edits.end(), [&](const Edit& edit) { return collide(edit, removal); }))
      edits.push_back(removal);
  }
  std::sort(edits.begin(), edits.end());
  return edits;
}

}  // namespace castlint
