#pragma once

#include <map>

#include "analyzer/infer/analysis.h"
#include "search/uses.h"
#include "search/warmth.h"

namespace castlint {

// What the search needs to know of a unit without its module being read.
struct UnitSketch {
  RootId root = 0;
  UnitKind kind = UnitKind::Statement;
  uint32_t owner = 0;        // the name of its class; 0 outside one
  bool entry_point = false;  // it runs when an instance of its class is called
  bool constructs = false;
  uint32_t name = 0;
  std::vector<uint32_t> stores{};
  CASTLINT_PACKED(root, kind, owner, entry_point, constructs, name, stores)
};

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
  std::vector<WordUse> seeds;
  std::vector<uint32_t> aliases;        // names under which something special is imported
  std::vector<uint32_t> false_classes;  // names that look like a class's, and may be something else
  std::vector<uint32_t> tested;         // names that `isinstance` is given, or that are imported under another
  std::vector<Problem> problems;
  CASTLINT_PACKED(made, setters, seeds, aliases, false_classes, tested, problems)
};

struct RootResult {
  Warmth warmth{};
  bool reusable = false;
  uint64_t identity = 0;  // a hash of all that it was derived from
  CapCounts caps{};
  std::vector<uint32_t> read{};  // the keys of parts of modules
  std::vector<Footprint::Question> questions{};
  std::vector<uint32_t> reported_in{};  // modules
  CASTLINT_PACKED(warmth, reusable, identity, caps, read, questions, reported_in)
};

// All that has been worked out about one module, which stays true while it and what its roots read stay the same.
struct Notes {
  uint64_t settings = 0;  // a hash of those that they were made under
  Survey survey;
  std::map<uint32_t, std::vector<WordUse>> uses;  // by name
  std::map<uint32_t, UnitSketch> sketches;        // by unit
  uint64_t surroundings = 0;                      // a hash of the list of modules and of the defaults, for `roots`
  std::map<RootId, RootResult> roots;
  uint64_t findings_key = 0;
  std::string findings;  // packed by whoever asked for them
  CASTLINT_PACKED(settings, survey, uses, sketches, surroundings, roots, findings_key, findings)

  // Each works its answer out the first time.
  const std::vector<WordUse>& uses_in(const Module& module, uint32_t name);
  const UnitSketch& sketch_of(const Module& module, uint32_t index);
  void ensure_survey(const Module& module, const AnalysisSettings& wanted);
  // After an edit. What it leaves of `roots` is for their footprints to say.
  void forget_text() { *this = {.settings = settings, .surroundings = surroundings, .roots = std::move(roots)}; }
};

}  // namespace castlint
