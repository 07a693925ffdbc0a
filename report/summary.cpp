#include <fmt/core.h>

#include "base/text.h"
#include "report/report.h"

namespace castlint {

std::string summary(Entries entries, const Totals& totals, bool unsafe, bool fixing) {
  const auto count = [&](const auto& test) {
    return static_cast<size_t>(std::count_if(entries.begin(), entries.end(), test));
  };
  const size_t errors = count([](const Entry& entry) { return entry.finding->severity == Severity::Error; });
  const size_t fixable = count([&](const Entry& entry) { return entry.fixable(unsafe); });
  const size_t hidden = count([](const Entry& entry) { return entry.fixable(true); }) - fixable;
  const size_t refuted = count([](const Entry& entry) { return entry.finding->fix && !entry.fixable(true); });
  std::string text;
  if (totals.fixed > 0) {
    std::vector<std::string> verdicts;
    for (const auto& [status, number] : totals.verdicts) {
      verdicts.push_back(fmt::format("{} {}", number,
                                     status == Status::Confirmed ? "confirmed on real tensors"
                                     : status == Status::CpuTwin ? "checked only through a CPU twin"
                                                                 : "not validated"));
    }
    if (totals.without_numbers > 0)
      verdicts.push_back(fmt::format("{} not run, since they compute nothing", totals.without_numbers));
    text += fmt::format("Fixed {} ({}).\n", counted(totals.fixed, "finding", "findings"), join(verdicts, ", "));
  }
  if (!entries.empty()) {
    const std::string kinds = fmt::format("{}, {}", counted(errors, "error", "errors"),
                                          counted(entries.size() - errors, "warning", "warnings"));
    text += fmt::format(fmt::runtime(totals.fixed > 0 ? "Left {} ({}).\n" : "Found {} ({}).\n"),
                        counted(entries.size(), "finding", "findings"), kinds);
  }
  if (fixable > 0)
    text += fmt::format(
        fmt::runtime(fixing ? "[*] {} could be fixed, but not in this run.\n" : "[*] {} fixable with `--fix`.\n"),
        fixable);
  if (hidden > 0)
    text += fmt::format("{} {}fixable with `--fix --unsafe-fixes`.\n", hidden, fixable > 0 ? "more " : "");
  if (refuted > 0)
    text += fmt::format("{} refuted by the validator or could not be run by it, and not written.\n",
                        counted(refuted, "fix was", "fixes were"));
  if (totals.unreadable > 0)
    text += fmt::format("{} not checked.\n", counted(totals.unreadable, "path was", "paths were"));
  if (totals.unparsed > 0)
    text += fmt::format("{} skipped: see the warnings.\n", counted(totals.unparsed, "part was", "parts were"));
  if (text.empty()) text = totals.checked_nothing ? "Nothing was checked.\n" : "All checks passed!\n";
  if (totals.accepted > 0)
    text += fmt::format("The baseline hides {}.\n", counted(totals.accepted, "finding", "findings"));
  if (totals.irrelevant > 0)
    text += fmt::format("No program of the project can meet {}, which `--library` shows.\n",
                        counted(totals.irrelevant, "warning", "warnings"));
  return text;
}

}  // namespace castlint
