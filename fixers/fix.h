#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fixers/edit.h"
#include "fixers/rewrite.h"

namespace castlint {

// From best to worst.
enum class Status : uint8_t { Confirmed, CpuTwin, NotRun, Refuted };

struct Verdict {
  Status status = Status::NotRun;
  std::string device{};  // empty when nothing ran
  std::string torch{};
  std::string detail{};
  uint64_t trials = 0;
  uint64_t elements = 0;     // compared, over all trials
  std::string operands{};    // the kinds that were tried
  double largest_error = 0;  // absolute: against the old code, or against the reference of a corrective rewrite
  uint64_t largest_ulp = 0;
  bool failed = false;    // it did not run, though a PyTorch was found
  std::string program{};  // for a refuted rewrite: one that shows the difference

  bool forbids_fix() const { return status == Status::Refuted || failed; }
};

inline std::string_view status_name(Status status) {
  constexpr std::string_view kNames[] = {"confirmed", "cpu-twin", "not-run", "refuted"};
  return kNames[static_cast<size_t>(status)];
}

// Edits to one file that are made together or not at all. Several findings may share one.
struct Fix {
  bool safe = false;
  std::vector<Rewrite> rewrites{};
  std::vector<Edit> edits{};            // all but those that remove imports, which depend on the other fixes made
  std::vector<std::string> claims{};    // names that it brings into the file
  std::optional<Verdict> validation{};  // the worst of its rewrites'
  std::string no_numbers{};             // for a fix without rewrites: what it changes, such as "a config key"
};

}  // namespace castlint
