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

// reviewdog offers each suggestion alone, so a fix is one suggestion that spans all of its edits.
Json suggestion_for(const Entry& entry) {
  const SourceFile& file = *entry.finding->location.file;
  const std::vector<Edit>& edits = entry.finding->fix->edits;
  const Span whole{std::ranges::min(edits).span.begin, std::ranges::max(edits).span.end};
  return {{"range", range_of({&file, whole})}, {"text", apply_edits(file.text(whole), edits, whole.begin)}};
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
    if (entry.fixable(false) && !finding.location.file->is_notebook())
      diagnostic["suggestions"].push_back(suggestion_for(entry));
    for (const Note& note : finding.related)
      diagnostic["related_locations"].push_back({{"message", note.message}, {"location", place_of(note.location)}});
    diagnostics.push_back(std::move(diagnostic));
  }
  print_document({{"source", {{"name", "castlint"}}}, {"diagnostics", diagnostics}}, console);
}

}  // namespace castlint
