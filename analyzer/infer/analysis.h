#pragma once

#include <span>
#include <vector>

#include "analyzer/config/config_files.h"
#include "analyzer/infer/event.h"
#include "analyzer/infer/machine.h"
#include "analyzer/infer/step.h"
#include "analyzer/infer/values.h"
#include "analyzer/project/defaults.h"
#include "analyzer/torch/version.h"

namespace castlint {

class CppProject;

struct AnalysisSettings {
  Versions versions;
  std::vector<Dtype> assume_half{};  // the precisions that a library's users cast its modules to
  uint32_t line_length = 88;         // past which a fix wraps its line
  bool library = false;              // other people's programs call it, whatever it looks like
  bool follows_every_call = false;   // for tests: neither summaries nor remembered calls are used
  bool unsafe_fixes = false;         // they are wanted, so a fix need not guard against defaults that nobody sets
  bool inspecting =
      false;  // values are to be shown: parameters are stored as events too, and modules with their weights
};

// What every root of one module is evaluated against.
struct World {
  const Project& project;
  const Defaults& defaults;
  const ConfigFiles& configs;
  const AnalysisSettings& settings;
  const Module& module;
  const CppProject* extensions = nullptr;  // for the rules alone

  bool is_application() const { return defaults.is_application() && !settings.library; }
};

// One of the situations in which a root is evaluated. The first, which knows nothing, alone speaks for every caller.
struct Scenario {
  bool stand_ins = false;       // the tensors among a root's parameters lie on a device that is not the CPU
  Dtype half = Dtype::Unknown;  // and they and the weights have this dtype

  int gpus = Machine::kAny;
  bool largest = false;  // of the machines that are tried
  bool unmeant = false;  // there is no GPU, and the statements of the root's module need one

  bool summary = false;   // a function is run for what it gives its callers, on objects of which nothing is known
  bool defaults = false;  // the user sets nothing

  auto operator<=>(const Scenario&) const = default;
};

// How often the evaluator answered "unknown" because it met a limit.
struct CapCounts {
  uint64_t steps = 0;
  uint64_t depth = 0;
  uint64_t options = 0;

  CapCounts& operator+=(const CapCounts& other) {
    steps += other.steps;
    depth += other.depth;
    options += other.options;
    return *this;
  }
};

// What the evaluation of one root gave. It lives only as long as the call that hands it over.
struct Trace {
  std::span<const Event* const> events;
  std::span<const Step> steps;
  const Values& values;
  const Machine& machine;
  const Scenario& scenario;
};

class Observer {
 public:
  virtual ~Observer() = default;
  virtual void observe(const Trace& trace) = 0;
};

}  // namespace castlint
