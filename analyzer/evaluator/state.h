#pragma once

#include <set>
#include <vector>

#include "analyzer/infer/frame.h"
#include "analyzer/infer/machine.h"
#include "analyzer/infer/step.h"
#include "base/flat_map.h"

// What the parts of the evaluator keep, beside the store.
namespace castlint {

// Where the running code stands among tests of the hardware.
enum class GpuSide : uint8_t { Outside, WithGpu, MaybeWithout };

// How the running statement was reached.
struct Flow {
  bool live = true;       // it can complete
  bool reachable = true;  // false in a branch that is run only to report what is written there
  bool sampled = false;
  bool surveying = false;  // it is run once more, to show what holds on every visit
  bool ambiguous = false;  // it runs for an option that no condition tells from the others
  Certainty certainty = Certainty::Proved;
  GpuSide side = GpuSide::Outside;
  int loop_depth = 0;
  size_t branch_depth = 0;
};

struct CallState {
  const CallStack* stack = nullptr;
  std::vector<const Node*> running{};
  int64_t steps = 0;  // since the root began
  bool blind = false;
  int64_t start = 0;  // of the root's present call
  int blocks = 0;     // that are running, and may be autocasts
};

// What a call came to, as copies that nothing else refers to.
struct RememberedCall {
  ValueRef result = nullptr;
  std::vector<std::pair<std::string_view, ValueRef>> stores{};  // on its receiver
  Inquiries asked{};
  std::vector<Literal> decided{};  // what it took from the path that led to it
};

// The objects whose fields are the names that have been looked up outside functions.
struct Names {
  FlatMap<const Module*, uint32_t> of_modules;
  FlatMap<const Unit*, uint32_t> of_units;
  std::vector<uint32_t> of_members;  // of all classes
  std::vector<bool> unproved;        // by cell: variables bound under a test that was decided by evidence
};

// The events of the running root.
struct Journal {
  std::vector<Event*> events;
  std::vector<Event*> general_visits;  // the calls and comparisons in the root itself
  // The attributes that were set on instances of unknown history, by id and name.
  std::set<std::pair<uint32_t, std::string_view>> assigned;
  Event* last = nullptr;  // of those two kinds
  std::vector<Step> steps;
  size_t trained = 0;  // how many steps that train have been recorded, including those taken back
  bool casts = false;  // a block that may be an autocast has been entered
  // For a summary.
  std::vector<uint32_t> members;
  bool heeds_constants = false;
  bool partial = false;
};

// The cells of the containers that loops have changed, and of those that they have looked into.
struct ContainerUse {
  std::vector<Cell> filled;
  std::vector<Cell> inspected;
};

}  // namespace castlint
