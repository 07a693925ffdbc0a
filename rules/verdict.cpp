#include "rules/verdict.h"

#include "base/text.h"
#include "rules/open_choices.h"

namespace castlint {
namespace {

bool are_operands_cast(const Event& op, const Trace& trace, const Module& root) {
  // Code that relies on a GPU's autocast is not meant for the machine without a GPU that it allows for.
  const Autocast& autocast = op.ambient.autocast;
  if (autocast.on == true && autocast.device != DeviceKind::Cpu && trace.machine.consulted != 0 &&
      op.culprit.value->facts.device != DeviceKind::Cuda && op.partner.value->facts.device == DeviceKind::Cpu)
    return true;
  // apex's `amp.init` replaces PyTorch's ops with ones that cast their operands.
  return root.mentions("apex") && root.mentions("init") && contains(root.source().text(), "amp.init(");
}

bool may_choose_integers(const Event& choice) {
  const auto is_whole = [](const Value& one) {
    return one.facts.dtype != Dtype::Unknown && !is_float(one.facts.dtype);
  };
  const auto offers_whole = [&](const Argument& given) {
    return given.value->all(Kind::Dtype) && given.value->find(is_whole) != nullptr;
  };
  return (choice.result != nullptr && choice.result->find(is_whole) != nullptr) ||
         std::ranges::any_of(choice.arguments, offers_whole);
}

bool may_pass(const Event& event, const Module& test) {
  // A test that is kept passes. So where it would raise only if an open condition went one way, that goes the other.
  const auto varies = [](const Argument& given) { return given.value->is(Kind::Union); };
  const bool open = event.by_choice || std::ranges::any_of(event.arguments, varies) ||
                    (event.condition != 0 && event.site.module != &test);
  if (event.refusal != Refusal::None && open) return true;
  // A test that patches may have replaced anything that its callees use.
  const CallStack* first = outermost(event.stack);
  if (first == nullptr) return false;
  const NameSet& words = first->call.module->read(*first->call.unit()).mentions;
  return words.has("patch") || words.has("monkeypatch");
}

}  // namespace

bool judge(Report& report, const Event& event, const Trace& trace, const Module& root) {
  Finding& finding = report.finding;
  if (trace.scenario.stand_ins) report.rests_on(Certainty::StandIn);
  // A mask or a position is no float just because it is a tensor.
  for (const uint32_t parameter : report.assumed_half) {
    if (!trace.values.used(parameter, Use::AsActivation) || trace.values.used(parameter, Use::AsIndex)) return false;
  }
  // What is written stays written on a path that may be impossible. Anything else needs a witness.
  const Certainty certainty =
      finding.rule->reads_dead_code ? report.certainty : weakest(report.certainty, event.certainty);
  if (certainty == Certainty::Lost) return false;
  if (certainty == Certainty::StandIn) finding.severity = Severity::Warning;
  if (finding.severity == Severity::Error && event.ambient.expects_error) return false;
  if (event.refusal == Refusal::MixedDtypes && are_operands_cast(event, trace, root)) return false;
  if (finding.severity == Severity::Error && event.refusal != Refusal::None &&
      (needs_two_choices(event) || (event.refusal != Refusal::Devices && is_for_other_models(event))))
    return false;
  if (const Event* choice = finding.severity == Severity::Error ? chosen_elsewhere(event) : nullptr) {
    // A test that chooses integers is about the kind of data. One that chooses a precision is a setting, which may be
    // one that nothing turns on.
    if (may_choose_integers(*choice)) return false;
    finding.severity = Severity::Warning;
  }
  if (root.is_test() && may_pass(event, root)) return false;
  // Code that catches an error may depend on which one it is.
  if (report.proposal && (certainty != Certainty::Proved || event.ambient.expects_error)) report.proposal->safe = false;
  return true;
}

}  // namespace castlint
