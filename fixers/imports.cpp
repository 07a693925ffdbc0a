#include "fixers/imports.h"

#include <map>
#include <set>

#include "analyzer/python/lexer.h"
#include "analyzer/python/references.h"
#include "base/text.h"

namespace castlint {
namespace {

using K = NodeKind;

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

// Takes some aliases out of an import, each with its comma, and its line when it has one to itself.
void remove_aliases(const Project& project, const Module& module, const Node& statement,
                    const std::set<const Node*>& unused, std::vector<Edit>& edits) {
  const SourceFile& source = module.source();
  if (unused.size() == statement.size) {
    // Importing the project's own code may have effects, and an import under `try` may be there to see whether it
    // fails.
    const std::string_view from = statement.is(K::Import) ? statement[0].text() : statement.text();
    const Node* holder = statement.parent()->parent();
    const bool needed = project.resolve(module, from) != nullptr || (holder != nullptr && holder->is(K::Try)) ||
                        contains(source.text(statement.span), "#");
    if (const std::optional<Edit> edit = delete_statement(source, statement.span); edit && !needed)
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

// Where `edits` remove all of a block, drops one that is also among `optional`.
void keep_blocks_filled(const Module& module, std::vector<Edit>& edits, const std::vector<Edit>& optional) {
  std::set<const Edit*> dropped;
  const auto removed = [&](const Node& statement) {
    const Edit* edit = covering(edits, statement.span);
    return edit != nullptr && edit->text.empty();
  };
  for (const Unit* unit : units_of(module, edits)) {
    for (const Node& node : module.tree(*unit).nodes) {
      if (!node.is(K::Block) || node.parent() == nullptr || node.size == 0 ||
          !std::ranges::all_of(node.children(), removed))
        continue;
      const auto stays = std::ranges::find_if(node.children(),
                                              [&](const Node& one) { return covering(optional, one.span) != nullptr; });
      dropped.insert(covering(edits, stays->span));
    }
  }
  std::vector<Edit> kept;
  std::ranges::copy_if(edits, std::back_inserter(kept), [&](const Edit& edit) { return !dropped.contains(&edit); });
  edits = std::move(kept);
}

// The aliases of each import whose every use `edits` take away.
std::map<const Node*, std::set<const Node*>> orphans(const Project& project, const Module& module,
                                                     const std::vector<Edit>& edits) {
  const SourceFile& source = module.source();
  std::set<std::string_view> written;
  for (const Edit& edit : edits) written.merge(names_in(edit.text));
  const auto erased = [&](const Node* name) { return covering(edits, name->span) != nullptr; };
  const auto removable = [&](const Node* binding) {
    return binding->parent()->is(K::Alias) && !contains(source.text(source.line_around(binding->span.begin)), "noqa");
  };
  std::map<const Node*, std::set<const Node*>> unused;
  std::set<std::tuple<const Unit*, int32_t, std::string_view>> seen;
  for (const Unit* unit : units_of(module, edits)) {
    for (const Node& name : module.tree(*unit).nodes) {
      if (!name.is(K::Name) || name.op == Op::Store || !erased(&name) || written.contains(name.text()) ||
          !seen.emplace(name.index == Node::kNotLocal ? nullptr : unit, name.index, name.text()).second)
        continue;
      const std::optional<References> references = find_references(module, name);
      if (!references || references->bindings.empty() || !std::ranges::all_of(references->uses, erased) ||
          !std::ranges::all_of(references->bindings, removable) || project.audience().sees(module, name))
        continue;
      for (const Node* binding : references->bindings) unused[binding->parent()->parent()].insert(binding->parent());
    }
  }
  return unused;
}

}  // namespace

std::vector<Edit> with_orphaned_imports_removed(const Project& project, const Module& module, std::vector<Edit> edits) {
  normalise(edits);
  keep_blocks_filled(module, edits, edits);  // a definition that stays keeps the imports that it uses
  std::vector<Edit> removals;
  for (const auto& [statement, aliases] : orphans(project, module, edits))
    remove_aliases(project, module, *statement, aliases, removals);
  std::erase_if(removals, [&](const Edit& removal) { return collides(edits, removal); });
  normalise(removals);
  std::vector<Edit> all = edits;
  for (const Edit& removal : removals) {
    if (all.size() == edits.size() || !collide(all.back(), removal)) all.push_back(removal);
  }
  normalise(all);
  keep_blocks_filled(module, all, removals);
  return all;
}

}  // namespace castlint
