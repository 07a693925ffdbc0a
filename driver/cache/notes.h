#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/infer/analysis.h"
#include "base/packing.h"

namespace castlint {

// A part of a file that does not parse.
struct Problem {
  uint32_t offset = 0;
  std::string unit;
  std::string message;
  CASTLINT_PACKED(offset, unit, message)
};

// What is learnt from one module alone.
struct Survey {
  bool made = false;
  uint32_t setters = 0;  // see Defaults
  bool parsed = false;   // which only a file that is checked needs to be
  std::vector<Problem> problems{};
  CASTLINT_PACKED(made, setters, parsed, problems)
};

// What evaluating the roots of a module came to.
struct Evaluation {
  bool made = false;
  bool reusable = false;
  uint64_t identity = 0;  // a hash of all that it was derived from
  CapCounts caps{};
  std::vector<uint32_t> read{};  // the keys of parts of modules
  std::vector<Footprint::Question> questions{};
  std::vector<uint32_t> reported_in{};  // modules
  CASTLINT_PACKED(made, reusable, identity, caps, read, questions, reported_in)
};

// All that has been worked out about one module, which stays true while it and what its roots read stay the same.
struct Notes {
  uint64_t settings = 0;  // a hash of those that they were made under
  Survey survey;
  uint64_t surroundings = 0;  // a hash of the list of modules and of the defaults, for `evaluation`
  Evaluation evaluation;
  uint64_t findings_key = 0;
  std::string findings;  // packed by whoever asked for them
  CASTLINT_PACKED(settings, survey, surroundings, evaluation, findings_key, findings)

  void ensure_survey(const Module& module, const AnalysisSettings& wanted, bool checked);
  // After an edit. Whether `evaluation` still holds is for its footprint to say.
  void forget_text() {
    *this = {.settings = settings, .surroundings = surroundings, .evaluation = std::move(evaluation)};
  }
};

}  // namespace castlint
