// The record of what a root does to train, with as much of its control flow as playing that back needs.

#include "analyzer/evaluator/evaluator.h"
#include "analyzer/infer/limits.h"
#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint {
namespace {

// A method of an object that may be of a subclass, which is there to be overridden, or is.
bool is_hook(const Project& project, const Value& callee) {
  if (!callee.is(Kind::Function) || !callee.assumed() || callee.inner == nullptr || callee.inner->cls == nullptr)
    return false;
  const Node& code = *callee.closure->site.node;
  const auto does_nothing = [](const Node& line) {
    return one_of(line.kind, {NodeKind::Pass, NodeKind::Raise}) ||
           (one_of(line.kind, {NodeKind::Expression, NodeKind::Return}) && !line[0].is(NodeKind::Call));
  };
  if (!code.is(NodeKind::Function) || std::ranges::all_of(code.body().children(), does_nothing))
    return code.is(NodeKind::Function);
  return std::ranges::any_of(project.classes_mentioning(callee.inner->cls->name()), [&](const UnitRef& heir) {
    const Module& module = *project.modules()[heir.module];
    const Unit& header = module.units()[heir.header->unit];
    return &header != callee.inner->cls->unit && header.has_members &&
           !module.body(&header).binders(NameSet::hash(code.text())).empty();
  });
}

}  // namespace

void Evaluator::record(Step step) {
  if (detours_ > 0 || !flow_.reachable || !flow_.live) return;
  journal_.trained += step.trains() ? 1 : 0;
  // What comes before all training cannot disturb it.
  const bool in_vain = journal_.trained == 0 && !one_of(step.kind, {StepKind::Block, StepKind::Forward});
  if ((in_vain && step.body.empty()) || journal_.steps.size() >= limits::kRecordedSteps) return;
  step.when = values_.arena().map(store_.path(), std::identity());
  step.sure = step.sure && flow_.certainty != Certainty::Lost && !flow_.ambiguous;
  journal_.steps.push_back(step);
}

void Evaluator::enclose(size_t first, Step scope) {
  std::vector<Step>& steps = journal_.steps;
  if (first >= steps.size()) return;
  const auto start = steps.begin() + static_cast<ptrdiff_t>(first);
  bool jumps = false;
  bool matters = false;
  walk(std::span(start, steps.end()), [&](const Step& step) {
    jumps = jumps || step.kind == StepKind::Return;
    matters = matters || step.kind >= StepKind::ClearCache || step.kind == StepKind::Block;
  });
  if (scope.kind == StepKind::Root && !matters) {
    steps.erase(start, steps.end());
  } else if (scope.kind != StepKind::Block && !matters) {
    const auto is_own_jump = [&](const Step& step) {
      return step.kind == StepKind::Break || step.kind == StepKind::Continue ||
             (step.kind == StepKind::Return && scope.kind == StepKind::Call);
    };
    steps.erase(std::remove_if(start, steps.end(), is_own_jump), steps.end());
  } else if (scope.kind != StepKind::Call || jumps) {
    scope.body = values_.arena().copy(std::vector(start, steps.end()));
    steps.erase(start, steps.end());
    steps.push_back(scope);
  }
}

void Evaluator::in_block(Site site, ValueRef context, FunctionRef<void()> body) {
  if (!models::may_be_autocast(*context)) return body();
  const size_t first = journal_.steps.size();
  const Step block{.kind = StepKind::Block,
                   .call = &make_event(EventKind::Call, site),
                   .subject = store_.possible(context),
                   .when = values_.arena().map(store_.path(), std::identity()),
                   .sure = flow_.certainty != Certainty::Lost && !flow_.ambiguous};
  ++calls_.blocks;
  journal_.casts = true;
  body();
  --calls_.blocks;
  enclose(first, block);
}

void Evaluator::record_call(const Event& call, size_t first) {
  if (detours_ > 0) return;
  if (journal_.casts) models::trace_autocast(*this, call, calls_.blocks > 0);
  if (models::record_training(*this, call)) return;
  ValueRef module = call.callee->find(models::is_module);
  // One step stands for a module and all its layers.
  if (module != nullptr && first < journal_.steps.size()) {
    const auto is_layer = [](const Step& step) { return step.kind == StepKind::Forward; };
    std::vector<Step>& steps = journal_.steps;
    steps.erase(std::remove_if(steps.begin() + static_cast<ptrdiff_t>(first), steps.end(), is_layer), steps.end());
  }
  const bool own = call.callee->find(Kind::Function) != nullptr;
  const bool unseen = call.callee->find(Kind::Unknown) != nullptr;
  const bool repeats = !journal_.steps.empty() && journal_.steps.back().kind == StepKind::Forward &&
                       std::ranges::equal(journal_.steps.back().when, store_.path());
  if (calls_.blocks > 0 && (module != nullptr || ((own || unseen) && !repeats && !call.arguments.empty())))
    record({.kind = StepKind::Forward, .call = &call, .subject = module});
  if (journal_.trained > 0 && !own && module == nullptr) models::record_escapes(*this, call);
  if (journal_.trained > 0 && call.callee->find([&](const Value& one) { return is_hook(project_, one); }) != nullptr)
    record({StepKind::Escape});
}

bool Evaluator::trains(const Closure& function) {
  if (detours_ > 0 || (journal_.trained == 0 && !journal_.casts)) return false;
  return may_spare(function) ? summary_of(function).trains : function.frame == frame_;
}

}  // namespace castlint
