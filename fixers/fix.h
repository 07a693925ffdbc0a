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
};

}  // namespace castlint
