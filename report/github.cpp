#include <fmt/core.h>

#include "base/text.h"
#include "report/interchange.h"

namespace castlint {
namespace {

std::string escaped(std::string_view text) {
  return printable(replace_all(replace_all(replace_all(text, "%", "%25"), "\r", "%0D"), "\n", "%0A"));
}

std::string property(std::string_view text) { return replace_all(replace_all(escaped(text), ":", "%3A"), ",", "%2C"); }

void annotate(const Finding& finding, Console& console) {
  const Region region = region_of(finding.location, ColumnUnit::CodePoints);
  const bool has_columns = region.row == region.end_row && !finding.location.file->is_notebook();
  std::string message =
      fmt::format("{}: {} {}", place_text(finding.location, console), finding.rule->code, finding.message);
  for (const Note& note : finding.related)
    message += fmt::format("\n  {}: {}", place_text(note.location, console), note.message);
  if (!finding.help.empty()) message += "\n  help: " + finding.help;
  console.print(fmt::format(
      "::{} title={},file={},line={},endLine={}{}::{}\n", severity_name(finding.severity),
      property(fmt::format("castlint {} {}", finding.rule->code, finding.rule->name)),
      property(path_from("GITHUB_WORKSPACE", finding.location.file->path())), region.row, region.end_row,
      has_columns ? fmt::format(",col={},endColumn={}", region.column, region.end_column) : "", escaped(message)));
}

}  // namespace

void print_github(Entries entries, Console& console) {
  // GitHub shows only the first few.
  for (const Entry& entry : errors_first(entries)) annotate(*entry.finding, console);
}

}  // namespace castlint
