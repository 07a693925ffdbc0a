#include <nlohmann/json.hpp>

#include "report/interchange.h"

namespace castlint {
namespace {

Json range_of(const Location& location) {
  const Region region = region_of(location, ColumnUnit::Bytes);
  return {{"start", {{"line", region.row}, {"column", region.column}}},
          {"end", {{"line", region.end_row}, {"column", region.end_column}}}};
}

Json place_of(const Location& location) {
  return {{"path", path_from(nullptr, location.file->path())}, {"range", range_of(location)}};
}

// reviewdog offers each suggestion alone, and only if all of its lines are in the diff. So a fix is one suggestion that
// spans all of its edits, or none when they lie far apart.
std::optional<Json> suggestion_for(const Entry& entry) {
  constexpr size_t kMostRows = 20;
  if (!entry.fixable(false) || entry.finding->location.file->is_notebook() ||
      entry.finding->fix->edits.size() > 4 * kMostRows)
    return std::nullopt;
  const SourceFile& file = *entry.finding->location.file;
  const std::vector<Edit>& edits = entry.finding->fix->edits;
  const Span whole{std::ranges::min(edits).span.begin, std::ranges::max(edits).span.end};
  if (file.position(whole.end).row - file.position(whole.begin).row >= kMostRows) return std::nullopt;
  return Json{{"range", range_of({&file, whole})}, {"text", apply_edits(file.text(whole), edits, whole.begin)}};
}

}  // namespace

void print_rdjson(Entries entries, Console& console) {
  Json diagnostics = Json::array();
  for (const Entry& entry : entries) {
    const Finding& finding = *entry.finding;
    Json diagnostic{{"message", message_with_cell(finding.location, finding.message)},
                    {"location", place_of(finding.location)},
                    {"severity", finding.severity == Severity::Error ? "ERROR" : "WARNING"},
                    {"code", {{"value", finding.rule->code}}}};
    if (const std::optional<Json> suggestion = suggestion_for(entry)) diagnostic["suggestions"].push_back(*suggestion);
    for (const Note& note : finding.related)
      diagnostic["related_locations"].push_back({{"message", note.message}, {"location", place_of(note.location)}});
    diagnostics.push_back(std::move(diagnostic));
  }
  print_document({{"source", {{"name", "castlint"}}}, {"diagnostics", diagnostics}}, console);
}

}  // namespace castlint
