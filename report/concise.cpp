#include <fmt/core.h>

#include "base/text.h"
#include "report/report.h"

namespace castlint {

std::string severity_name(Severity severity) { return severity == Severity::Error ? "error" : "warning"; }

void print_concise(Entries entries, bool unsafe, Console& console) {
  for (const Entry& entry : entries) {
    const Finding& finding = *entry.finding;
    const bool error = finding.severity == Severity::Error;
    console.print(fmt::format("{}: {} {}{}{}\n", place_text(finding.location, console),
                              console.styled(error ? Style::Error : Style::Warning, finding.rule->code),
                              entry.fixable(unsafe) ? "[*] " : "", error ? console.styled(Style::Error, "error: ") : "",
                              printable(finding.message)));
  }
}

}  // namespace castlint
