#pragma once

#include <span>
#include <string>
#include <vector>

#include "driver/console.h"
#include "driver/fixing.h"
#include "rules/finding.h"

// The report formats, one to a file.
namespace castlint {

// A finding with what a report needs to know around it.
struct Entry {
  const Finding* finding;
  const Project* project;
  std::string in_program{};  // how its site fared under `validate --run`

  // Whether `--fix` would take it, with or without `--unsafe-fixes`.
  bool fixable(bool unsafe) const {
    const Fix* fix = finding->fix.get();
    return fix != nullptr && (fix->safe || unsafe) && !(fix->validation && fix->validation->forbids_fix());
  }
};
using Entries = std::span<const Entry>;

// What breaks comes before what is merely old.
inline std::vector<Entry> errors_first(Entries entries) {
  std::vector<Entry> sorted(entries.begin(), entries.end());
  std::ranges::stable_partition(sorted, [](const Entry& entry) { return entry.finding->severity == Severity::Error; });
  return sorted;
}

void print_full(Entries entries, bool unsafe, Console& console);
void print_concise(Entries entries, bool unsafe, Console& console);
void print_json(Entries entries, Console& console);
void print_github(Entries entries, Console& console);
void print_sarif(Entries all, Console& console);
void print_gitlab(Entries entries, Console& console);
void print_rdjson(Entries entries, Console& console);
void print_junit(Entries entries, Console& console);
// Any of those six, by its name.
void print_for_programs(const std::string& format, Entries entries, Console& console);
void print_statistics(Entries entries, bool unsafe, const CapCounts& caps, bool json, Console& console);
void print_diff(const FileChange& change, Console& console);

// The closing lines: what was found, fixed and validated, and what could still be fixed.
struct Totals {
  size_t fixed = 0;
  std::map<Status, size_t> verdicts{};
  size_t without_numbers = 0;
  size_t unreadable = 0;
  size_t unparsed = 0;
  size_t accepted = 0;
  size_t irrelevant = 0;
  bool checked_nothing = false;
};
std::string summary(Entries entries, const Totals& totals, bool unsafe, bool fixing);

std::string severity_name(Severity severity);

}  // namespace castlint
