// JUnit XML, for the test reports of CI systems: a suite for each file, and a failed case for each finding.
#include <fmt/core.h>

#include "base/text.h"
#include "report/interchange.h"

namespace castlint {
namespace {

std::string as_xml(std::string_view text) {
  // XML must be valid UTF-8, which the JSON library's replacement ensures.
  std::string valid = Json::parse(Json(printable(text)).dump(-1, ' ', false, Json::error_handler_t::replace));
  for (const auto& [mark, entity] : {std::pair("&", "&amp;"),
                                     {"<", "&lt;"},
                                     {">", "&gt;"},
                                     {"\"", "&quot;"},
                                     {"\uFFFE", "\uFFFD"},
                                     {"\uFFFF", "\uFFFD"}})
    valid = replace_all(valid, mark, entity);
  return valid;
}

std::string case_of(const Finding& finding, const std::string& path, const Console& console) {
  const Region region = region_of(finding.location, ColumnUnit::CodePoints);
  std::string text = as_xml(fmt::format("{}: {}", place_text(finding.location, console), finding.message));
  for (const Note& note : finding.related)
    text += "\n" + as_xml(fmt::format("{}: {}", place_text(note.location, console), note.message));
  return fmt::format(
      "    <testcase name=\"{0} at {2}:{3}\" classname=\"{1}\" file=\"{1}\" line=\"{2}\">\n"
      "      <failure type=\"{4}\" message=\"{5}\">{6}</failure>\n    </testcase>\n",
      finding.rule->code, path, region.row, region.column, severity_name(finding.severity), as_xml(finding.message),
      text);
}

}  // namespace

void print_junit(Entries entries, Console& console) {
  std::map<std::string, std::pair<size_t, std::string>> suites;
  for (const Entry& entry : entries) {
    const std::string path = as_xml(console.shown_path(entry.finding->location.file->path()));
    ++suites[path].first;
    suites[path].second += case_of(*entry.finding, path, console);
  }
  for (const std::string& failure : console.failures()) {
    ++suites["castlint"].first;
    suites["castlint"].second += fmt::format(
        "    <testcase name=\"{0}\" classname=\"castlint\">\n      <failure type=\"error\" message=\"{0}\"/>\n    "
        "</testcase>\n",
        as_xml(failure));
  }
  const size_t failed = entries.size() + console.failures().size();
  console.print(fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"castlint\" tests=\"{}\" failures=\"{}\">\n",
      std::max<size_t>(failed, 1), failed));
  // Some readers refuse a report with no case.
  if (failed == 0)
    console.print(
        "  <testsuite name=\"castlint\" tests=\"1\" failures=\"0\">\n    <testcase name=\"no findings\" "
        "classname=\"castlint\"/>\n  </testsuite>\n");
  for (const auto& [path, suite] : suites)
    console.print(fmt::format("  <testsuite name=\"{0}\" tests=\"{1}\" failures=\"{1}\">\n{2}  </testsuite>\n", path,
                              suite.first, suite.second));
  console.print("</testsuites>\n");
}

}  // namespace castlint
