#include "server/features.h"

#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "analyzer/python/scopes.h"
#include "base/error.h"
#include "base/text.h"
#include "fixers/apply.h"

namespace castlint::lsp {
namespace {

constexpr std::string_view kFixAll = "source.fixAll.castlint";

Json range_of(const Location& location, ColumnUnit unit) {
  const Region region = region_of(location, unit);
  return {{"start", {{"line", region.row - 1}, {"character", region.column - 1}}},
          {"end", {{"line", region.end_row - 1}, {"character", region.end_column - 1}}}};
}

std::pair<int64_t, int64_t> ordered(const Json& position) { return {position.at("line"), position.at("character")}; }

bool touch(const Json& a, const Json& b) {
  return ordered(a.at("start")) <= ordered(b.at("end")) && ordered(b.at("start")) <= ordered(a.at("end"));
}

Json diagnostic_of(const Finding& finding, ColumnUnit unit) {
  Json related = Json::array();
  for (const Note& note : finding.related)
    related.push_back(
        {{"location",
          {{"uri", "file://" + percent_encoded(note.location.file->path())}, {"range", range_of(note.location, unit)}}},
         {"message", note.message}});
  return {{"range", range_of(finding.location, unit)},
          {"severity", finding.severity == Severity::Error ? 1 : 2},
          {"code", finding.rule->code},
          {"source", "castlint"},
          {"message", finding.message + (finding.help.empty() ? "" : "\nhelp: " + finding.help)},
          {"relatedInformation", related}};
}

// What `--fix` would write for these fixes, as one edit of whole lines. Null when they cannot be made, as in half-typed
// code.
Json edit_for(const Subject& subject, const SourceFile& source, const std::vector<const Fix*>& fixes) {
  const Workspace& workspace = *subject.documents.workspace_of(subject.path);
  std::shared_ptr<const SourceFile> fixed;
  try {
    fixed =
        apply_fixes(workspace.project(), source, fixes, workspace.find(subject.path)->settings->analysis.line_length)
            .source;
  } catch (const Error&) {
    return nullptr;
  }
  if (!fixed) return nullptr;
  const std::string_view before = source.text();
  const std::string_view after = fixed->text();
  const uint32_t begin = source.line_around(std::ranges::mismatch(before, after).in1 - before.begin()).begin;
  const auto common =
      std::mismatch(before.rbegin(), before.rend() - begin, after.rbegin(), after.rend() - begin).first -
      before.rbegin();
  const uint32_t end = source.full_line(source.position(before.size() - common).row).end;
  const Json edit{{"range", range_of({&source, {begin, end}}, subject.unit)},
                  {"newText", after.substr(begin, after.size() - begin - (before.size() - end))}};
  return {{"changes", {{subject.uri, Json::array({edit})}}}};
}

// The value that a name had when it was last bound before `use`, in its function or at the top of the file.
const Annotation* annotation_at(const Annotations& all, const Module& module, const Node& use) {
  const SourceFile& source = module.source();
  const Annotation* last = nullptr;
  const Span statement = statement_of(use).span;
  const std::vector<const Node*> bindings =
      use.is(NodeKind::Name) ? bindings_visible_at(module, use, use.text()) : std::vector<const Node*>();
  for (const Annotation& value : all.values) {
    if (value.span == use.span) return &value;
    const bool binds = use.is(NodeKind::Name) ? std::ranges::count(bindings, value.span, &Node::span) > 0
                                              : source.text(value.span) == source.text(use.span);
    if (binds && value.span.end <= statement.begin) last = &value;
  }
  return last;
}

}  // namespace

Json diagnostics(const Subject& subject) {
  Json all = Json::array();
  for (const Entry& entry : subject.documents.findings(subject.path, false))
    all.push_back(diagnostic_of(*entry.finding, subject.unit));
  return all;
}

Json code_actions(const Subject& subject, const Json& parameters) {
  const Json only = parameters.value("/context/only"_json_pointer, Json());
  const auto is_wanted = [&](std::string_view kind) {
    return only.is_null() ||
           std::ranges::any_of(only, [&](const Json& prefix) { return kind.starts_with(prefix.get<std::string>()); });
  };
  const auto is_chosen = [&](const Entry& entry) {
    return entry.finding->fix && touch(range_of(entry.finding->location, subject.unit), parameters.at("range"));
  };
  Json actions = Json::array();
  // Editors ask at every move of the cursor.
  if (only.is_null() && std::ranges::none_of(subject.documents.findings(subject.path, false), is_chosen))
    return actions;
  const std::vector<Entry> entries = subject.documents.findings(subject.path, true);
  std::vector<const Fix*> safe;
  for (const Entry& entry : entries) {
    const Finding& finding = *entry.finding;
    if (finding.fix && finding.fix->safe) safe.push_back(finding.fix.get());
    const Json edit = is_wanted("quickfix") && is_chosen(entry)
                          ? edit_for(subject, *finding.location.file, {finding.fix.get()})
                          : Json();
    if (edit.is_null()) continue;
    actions.push_back(
        {{"title", fmt::format("{}{}: {}", finding.rule->code, finding.fix->safe ? "" : " (unsafe)", finding.help)},
         {"kind", "quickfix"},
         {"diagnostics", Json::array({diagnostic_of(finding, subject.unit)})},
         {"isPreferred", finding.fix->safe},
         {"edit", edit}});
  }
  const Json edit =
      is_wanted(kFixAll) && !safe.empty() ? edit_for(subject, *entries[0].finding->location.file, safe) : Json();
  if (!edit.is_null())
    actions.push_back({{"title", "castlint: apply all safe fixes"}, {"kind", kFixAll}, {"edit", edit}});
  return actions;
}

Json hover(const Subject& subject, const Json& parameters) {
  const Annotations& all = subject.documents.annotations(subject.path);
  const Json& at = parameters.at("position");
  if (all.values.empty()) return nullptr;
  const Module& module = *subject.documents.workspace_of(subject.path)->project().find(subject.path);
  const SourceFile& source = module.source();
  const int64_t row = at.at("line").get<int64_t>() + 1;
  if (row < 1 || row > source.row_count()) return nullptr;
  const Span line = source.line(row);
  const Unit* unit = line.size() > 0 ? module.unit_at(line.begin + source.indentation_at(line.begin).size()) : nullptr;
  const Node* use = nullptr;
  for (const Node& node : unit != nullptr ? std::span(module.tree(*unit).nodes) : std::span<const Node>()) {
    if (one_of(node.kind, {NodeKind::Name, NodeKind::Attribute}) && line.contains(node.span) &&
        (use == nullptr || node.span.size() < use->span.size()) &&
        touch(range_of({&source, node.span}, subject.unit), {{"start", at}, {"end", at}}))
      use = &node;
  }
  const Annotation* value = use != nullptr ? annotation_at(all, module, *use) : nullptr;
  if (value == nullptr || value->text().empty()) return nullptr;
  const std::string bound =
      value->span == use->span ? "" : fmt::format(" (as set on line {})", source.position(value->span.begin).row);
  const std::string text = fmt::format("{}: {}{}{}", source.text(use->span), value->kind == "weights" ? "weights " : "",
                                       value->text(), bound);
  return {{"contents", {{"kind", "plaintext"}, {"value", text}}},
          {"range", range_of({&source, use->span}, subject.unit)}};
}

Json inlay_hints(const Subject& subject, const Json& parameters) {
  Json hints = Json::array();
  for (const Annotation& value : subject.documents.annotations(subject.path).values) {
    const Json range =
        range_of({subject.documents.workspace_of(subject.path)->source(subject.path), value.span}, subject.unit);
    if (!value.text().empty() && touch(range, parameters.at("range")))
      hints.push_back({{"position", range["end"]},
                       {"label", (value.kind == "return" ? " -> " : ": ") + value.text()},
                       {"kind", 1}});
  }
  return hints;
}

}  // namespace castlint::lsp
