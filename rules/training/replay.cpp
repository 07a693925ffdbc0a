#include "rules/training/replay.h"

#include <map>
#include <set>

#include "base/text.h"

namespace castlint {
namespace {

using Literals = std::set<Literal>;

bool uses_scaler(const Step& step) { return step.scaler != nullptr && step.kind != StepKind::MakeScaler; }

class Paths {
 public:
  Paths(Steps steps, const Context& context) : context_(context), first_varying_(first_varying(steps)) {
    walk(steps, [&](const Step& step) {
      const bool plain = !uses_scaler(step) && one_of(step.kind, {StepKind::Backward, StepKind::OptimizerStep});
      if (uses_scaler(step)) of_scaler_.insert(step.when.begin(), step.when.end());
      if (step.kind == StepKind::ScalerStep) of_step_.insert(step.when.begin(), step.when.end());
      if (plain) of_plain_.insert(step.when.begin(), step.when.end());
      updates_ = updates_ || step.kind == StepKind::Update;
    });
    for (const Event* test : context.events()) {
      if (test->kind == EventKind::Comparison && test->comparison == Op::Equal && test->result != nullptr &&
          test->arguments[1].value->is_constant(Kind::Str))
        named_[static_cast<Literal>(test->result->id)] = test->arguments[0].value->id;
    }
  }

  void add(const Step& a, const Step& b) {
    Literals both(a.when.begin(), a.when.end());
    both.insert(b.when.begin(), b.when.end());
    const auto varying = [&](const auto& list) {
      return std::ranges::count_if(list, [&](Literal one) { return varies(one); });
    };
    // Two tests in a loop, of which neither is inside the other, may be the same question or its opposite.
    if (varying(both) > std::max(varying(a.when), varying(b.when))) return;
    // The branch for a run without a scaler may be chosen by another flag than the one that switches the scaler off.
    if (std::ranges::any_of(both,
                            [&](Literal one) { return of_scaler_.contains(-one) && !of_scaler_.contains(one); })) {
      if (&a == &b) keep(both, false);
      return;
    }
    for (const Step* step : {&a, &b}) both.insert(step->enabled.begin(), step->enabled.end());
    keep(both, !updates_);
    if (varying(both) > 0) return;
    for (const Literal test : of_step_) {
      if (!varies(test) || of_plain_.contains(-test)) continue;
      for (const Literal side : {test, -test}) both.insert(side), keep(both, false), both.erase(side);
    }
  }

  std::vector<Path> all() const { return {found_.begin(), found_.end()}; }

 private:
  bool is_chance(Literal literal) const { return context_.used(std::abs(literal), Use::Unchosen); }
  bool varies(Literal literal) const {
    return static_cast<uint32_t>(std::abs(literal)) >= first_varying_ && !is_chance(literal);
  }

  void keep(const Literals& literals, bool lasting) {
    constexpr size_t kMostPaths = 96;
    const auto impossible = [&](Literal one) { return literals.contains(-one) || (one > 0 && is_chance(one)); };
    // One setting is not two names at once.
    std::set<uint32_t> settings;
    for (const Literal one : literals) {
      if (named_.contains(one) && !settings.insert(named_.at(one)).second) return;
    }
    if (found_.size() < kMostPaths && std::ranges::none_of(literals, impossible))
      found_.insert({{literals.begin(), literals.end()}, lasting});
  }

  const Context& context_;
  uint32_t first_varying_;
  Literals of_scaler_;                 // the conditions of the steps that use a scaler
  Literals of_plain_;                  // and of those that train without one
  Literals of_step_;                   // and of the scaler's own step, which gradient accumulation skips
  std::map<Literal, uint32_t> named_;  // what each `== "name"` asks about
  bool updates_ = false;
  std::set<Path> found_;
};

}  // namespace

void for_each_run(const Context& context, FunctionRef<void(Steps)> visit) {
  std::vector<Step> own;
  std::ranges::copy_if(context.steps(), std::back_inserter(own),
                       [](const Step& step) { return step.kind != StepKind::Root; });
  visit(own);
  walk(context.steps(), [&](const Step& step) {
    if (step.kind == StepKind::Root) visit(step.body);
  });
}

bool has_step(Steps steps, StepKind kind) {
  return std::ranges::any_of(steps, [&](const Step& step) { return step.kind == kind || has_step(step.body, kind); });
}

uint32_t first_varying(Steps steps) {
  uint32_t least = UINT32_MAX;
  walk(steps, [&](const Step& step) {
    if (step.kind == StepKind::Loop && has_step(step.body, StepKind::Backward)) least = std::min(least, step.first_id);
  });
  return least;
}

std::vector<Path> paths_to(std::span<const Step* const> wanted, Steps steps, const Context& context) {
  constexpr size_t kReach = 12;  // steps that are further apart have little to do with each other
  Paths paths(steps, context);
  for (size_t gap = 0; gap < kReach; ++gap) {
    for (size_t first = 0; first + gap < wanted.size(); ++first) paths.add(*wanted[first], *wanted[first + gap]);
  }
  return paths.all();
}

}  // namespace castlint
