#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "report/interchange.h"

namespace castlint {

void print_gitlab(Entries entries, Console& console) {
  const std::vector<std::string> known_by = fingerprints(entries);
  Json all = Json::array();
  for (const Entry& entry : entries) {
    const Finding& finding = *entry.finding;
    const Region region = region_of(finding.location, ColumnUnit::CodePoints);
    const Json positions{{"begin", {{"line", region.row}, {"column", region.column}}},
                         {"end", {{"line", region.end_row}, {"column", region.end_column}}}};
    all.push_back({
        {"check_name", finding.rule->code},
        {"description",
         fmt::format("{}: {}", finding.rule->code, message_with_cell(finding.location, finding.message))},
        {"severity", finding.severity == Severity::Error ? "major" : "minor"},
        {"fingerprint", known_by[all.size()]},
        {"location", {{"path", path_from("CI_PROJECT_DIR", finding.location.file->path())}, {"positions", positions}}},
    });
  }
  print_document(all, console);
}

}  // namespace castlint
