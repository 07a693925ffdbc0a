#pragma once

#include "analyzer/infer/analysis.h"

namespace castlint {

// What the trace of a root says of its callers. They are worth evaluating when it is warm: something special leaves
// it, or meets something that only a caller could tell. A caller sees no further into a root than the root itself does.
struct Warmth {
  bool warm = false;
  bool starts_group = false;
  std::vector<uint32_t> stores{};  // the attributes of `self` that it leaves something special in
  CASTLINT_PACKED(warm, starts_group, stores)

  void add(const Trace& trace, const AnalysisSettings& settings);
};

}  // namespace castlint
