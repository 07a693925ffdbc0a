#pragma once

#include "driver/workspace.h"
#include "rules/finding.h"

namespace castlint {

struct ExplainedOperand {
  std::string name;
  std::string text;           // "float32 on cpu"
  std::vector<Note> notes{};  // where each fact comes from, or where it was lost
};

// One op of a line, with one set of operands.
struct ExplainedOp {
  Span span;
  std::string name;
  bool raises = false;
  std::vector<ExplainedOperand> operands{};
  std::vector<std::string> machines{};
  std::vector<Location> callers{};  // the first call of each root that leads here; none in the root itself
};

// A line of a file that a call path goes through.
struct SourceLine {
  std::string path;
  uint32_t row = 0;
};

// The ops of a line, or its calls if it has none, for each machine and each caller that differs. Those that raise come
// first. With a `path`, only visits through it count, if there are any, and an op that raises stands
// alone.
std::vector<ExplainedOp> explain_line(const Workspace& workspace, const Module& module, uint32_t row,
                                      std::span<const SourceLine> path);

}  // namespace castlint
