#include "fixers/apply.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/config/config_parser.h"
#include "analyzer/source/language.h"
#include "base/error.h"
#include "fixers/align.h"
#include "fixers/imports.h"
#include "fixers/render.h"
#include "fixers/wrap.h"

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

// The fixes that are to be made together.
class Batch {
 public:
  bool admits(const Fix& fix) const {
    return std::ranges::none_of(fix.claims, [&](const std::string& name) { return claims_.contains(name); }) &&
           std::ranges::none_of(fix.edits, [&](const Edit& edit) { return is_blocked(edit); }) &&
           std::ranges::none_of(fix.rewrites, [&](const Rewrite& rewrite) { return is_entangled(rewrite); });
  }

  void add(const Fix& fix) {
    claims_.insert(fix.claims.begin(), fix.claims.end());
    edits_.insert(fix.edits.begin(), fix.edits.end());
    for (const Rewrite& rewrite : fix.rewrites) {
      if (rewrite.node != nullptr) rewrites_[rewrite.node] = &rewrite;
    }
  }

  std::vector<Edit> edits() const { return {edits_.begin(), edits_.end()}; }

 private:
  bool is_blocked(const Edit& edit) const {
    auto at = edits_.lower_bound({{edit.span.begin, 0}, ""});
    if (at != edits_.begin()) --at;
    for (; at != edits_.end() && at->span.begin <= edit.span.end; ++at) {
      if (collide(*at, edit)) return true;
    }
    return false;
  }

  // Rewrites compose only when one lies wholly in a hole of the other.
  bool is_entangled(const Rewrite& rewrite) const {
    if (rewrite.node == nullptr) return false;  // its edits alone say what it touches
    for (const Node* node = rewrite.node; node != nullptr; node = node->parent()) {
      const auto outer = rewrites_.find(node);
      if (outer != rewrites_.end() && !inside_a_hole(*outer->second, rewrite)) return true;
    }
    bool entangled = false;
    walk(*rewrite.node, [&](const Node& node) {
      const auto inner = rewrites_.find(&node);
      entangled = entangled || (inner != rewrites_.end() && !inside_a_hole(rewrite, *inner->second));
    });
    return entangled;
  }

  std::set<std::string> claims_;
  std::set<Edit> edits_;
  std::map<const Node*, const Rewrite*> rewrites_;
};

// Where the text of `edits` lies afterwards, on the lines that they make longer.
std::vector<Span> grown_places(const SourceFile& source, const std::vector<Edit>& edits) {
  std::vector<Span> places;
  int64_t shift = 0;
  for (auto edit = edits.begin(); edit != edits.end();) {
    const auto begin = static_cast<uint32_t>(edit->span.begin + shift);
    const int64_t shift_before = shift;
    const uint32_t next_line =
        std::max(source.full_line(source.position(edit->span.begin).row).end, edit->span.begin + 1);
    bool joins_lines = false;
    for (; edit != edits.end() && edit->span.begin < next_line; ++edit) {
      shift += static_cast<int64_t>(edit->text.size()) - edit->span.size();
      joins_lines = joins_lines || (edit->span.end >= next_line && !edit->text.empty());
    }
    if (shift > shift_before || joins_lines)
      places.push_back({begin, static_cast<uint32_t>(std::prev(edit)->span.end + shift)});
  }
  return places;
}

std::shared_ptr<const SourceFile> edit_python(const Project& project, const Module& module, std::vector<Edit> edits,
                                              uint32_t line_length) {
  const auto edited = [](const SourceFile& source, const std::vector<Edit>& changes) {
    auto result = std::make_unique<Module>(source.with_text(apply_edits(source.text(), changes)));
    require_syntax(*result, "a fix would have broken the syntax");
    return result;
  };
  edits = with_orphaned_imports_removed(project, module, std::move(edits));
  std::ranges::copy(realign(module, edits), std::back_inserter(edits));
  normalise(edits);
  std::unique_ptr<Module> result = edited(module.source(), edits);
  const std::vector<Edit> breaks = wrap_lines(*result, grown_places(module.source(), edits), line_length);
  if (!breaks.empty()) result = edited(result->source(), breaks);
  return module.source().with_text(std::string(result->source().text()));
}

bool sound(const Module& module, const Fix& fix) {
  return std::all_of(fix.rewrites.begin(), fix.rewrites.end(), [&](const Rewrite& rewrite) {
    if (rewrite.training) return true;
    const std::optional<Rendering> rendering = render(module, rewrite);
    return rendering && keeps_structure(module, rewrite, rendering->edits);
  });
}

}  // namespace

Applied apply_fixes(const Project& project, const SourceFile& source, const std::vector<const Fix*>& fixes,
                    uint32_t line_length) {
  const Module* module = project.find(source.path());
  if (module != nullptr) require_syntax(*module, "it has a syntax error");
  Applied applied;
  Batch batch;
  std::set<const Fix*> tried;
  for (const Fix* fix : fixes) {
    if (!tried.insert(fix).second || !batch.admits(*fix) || (module != nullptr && !sound(*module, *fix))) continue;
    applied.fixes.push_back(fix);
    batch.add(*fix);
  }
  const std::vector<Edit> edits = batch.edits();
  if (edits.empty()) return {};
  applied.source = module != nullptr ? edit_python(project, *module, edits, line_length)
                                     : source.with_text(apply_edits(source.text(), edits));
  if (language_of(source.path()) == Language::Config) parse_config(*applied.source);
  return applied;
}

}  // namespace castlint
