#include "fixers/apply.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/config/config_parser.h"
#include "analyzer/source/language.h"
#include "base/error.h"
#include "fixers/imports.h"
#include "fixers/render.h"

namespace castlint {
namespace {

void require_syntax(const Module& module, std::string_view complaint) {
  for (const Unit& unit : module.units()) {
    if (const SyntaxProblem problem = module.tree(unit).problem) {
      const Position at = module.source().shown_position(problem.offset);
      throw Error(
          fmt::format("{} at line {}{}", complaint, at.row, at.cell > 0 ? fmt::format(" of cell {}", at.cell) : ""));
    }
  }
}

bool inside_a_hole(const Rewrite& outer, const Rewrite& inner) {
  return std::any_of(outer.holes.begin(), outer.holes.end(), [&](const Hole& hole) {
    return hole.node != nullptr && hole.node->outer.contains(inner.node->span);
  });
}

// Rewrites compose only when one lies wholly in a hole of the other.
bool entangled(const Rewrite& a, const Rewrite& b) {
  if (a.cpp) return false;  // its edits alone say what it touches
  const bool apart = a.node->span.end <= b.node->span.begin || b.node->span.end <= a.node->span.begin;
  return !apart && !inside_a_hole(a, b) && !inside_a_hole(b, a);
}

template <typename T, typename Test>
bool any_pair(const std::vector<T>& first, const std::vector<T>& second, const Test& test) {
  return std::any_of(first.begin(), first.end(), [&](const T& a) {
    return std::any_of(second.begin(), second.end(), [&](const T& b) { return test(a, b); });
  });
}

bool conflict(const Fix& a, const Fix& b) {
  return any_pair(a.edits, b.edits, collide) || any_pair(a.rewrites, b.rewrites, entangled) ||
         any_pair(a.claims, b.claims, std::equal_to<>());
}

bool sound(const Module& module, const Fix& fix) {
  return std::all_of(fix.rewrites.begin(), fix.rewrites.end(), [&](const Rewrite& rewrite) {
    const std::optional<Rendering> rendering = render(module, rewrite);
    return rendering && keeps_structure(module, rewrite, rendering->edits);
  });
}

}  // namespace

Applied apply_fixes(const Project& project, const SourceFile& source, const std::vector<const Fix*>& fixes) {
  const Module* module = project.find(source.path());
  if (module != nullptr) require_syntax(*module, "it has a syntax error");
  Applied applied;
  std::vector<Edit> edits;
  for (const Fix* fix : fixes) {
    const auto blocks = [&](const Fix* taken) { return taken == fix || conflict(*taken, *fix); };
    if (std::any_of(applied.fixes.begin(), applied.fixes.end(), blocks) || (module != nullptr && !sound(*module, *fix)))
      continue;
    applied.fixes.push_back(fix);
    edits.insert(edits.end(), fix->edits.begin(), fix->edits.end());
  }
  if (edits.empty()) return {};
  if (module != nullptr) edits = with_orphaned_imports_removed(project, *module, std::move(edits));
  applied.source = source.with_text(apply_edits(source.text(), edits));
  if (module != nullptr) require_syntax(Module(applied.source), "a fix would have broken the syntax");
  if (language_of(source.path()) == Language::Config) parse_config(*applied.source);
  return applied;
}

}  // namespace castlint
