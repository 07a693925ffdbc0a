#include "rules/verdict.h"

#include "base/text.h"
#include "rules/surroundings.h"

namespace castlint {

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
  // Code that relies on a GPU's autocast is not meant for the machine without a GPU that it allows for.
  const Autocast& autocast = event.ambient.autocast;
  if (event.refusal == Refusal::MixedDtypes && autocast.on == true && autocast.device != DeviceKind::Cpu &&
      trace.machine.consulted != 0 && event.culprit.value->facts.device != DeviceKind::Cuda &&
      event.partner.value->facts.device == DeviceKind::Cpu)
    return false;
  // apex's `amp.init` replaces PyTorch's ops with ones that cast their operands.
  if (event.refusal == Refusal::MixedDtypes && root.mentions("apex") && root.mentions("init") &&
      contains(root.source().text(), "amp.init("))
    return false;
  if (finding.severity == Severity::Error && event.refusal != Refusal::None &&
      (needs_two_choices(event) || (event.refusal != Refusal::Devices && is_for_other_models(event))))
    return false;
  if (const Event* choice = finding.severity == Severity::Error ? chosen_elsewhere(event) : nullptr) {
    // A test that chooses integers is about the kind of data. One that chooses a precision is a setting, which may be
    // one that nothing turns on.
    const auto is_whole = [](const Value& one) {
      return one.facts.dtype != Dtype::Unknown && !is_float(one.facts.dtype);
    };
    const auto offers_whole = [&](const Argument& given) {
      return given.value->all(Kind::Dtype) && given.value->find(is_whole) != nullptr;
    };
    if ((choice->result != nullptr && choice->result->find(is_whole) != nullptr) ||
        std::ranges::any_of(choice->arguments, offers_whole))
      return false;
    finding.severity = Severity::Warning;
  }
  // A test that is kept passes. So where it would raise only if an open condition went one way, that goes the other.
  const auto varies = [](const Argument& given) { return given.value->is(Kind::Union); };
  const bool open = event.by_choice || std::ranges::any_of(event.arguments, varies) ||
                    (event.condition != 0 && event.site.module != &root);
  if (event.refusal != Refusal::None && root.is_test() && open) return false;
  // A test that patches may have replaced anything that its callees use.
  if (const CallStack* first = root.is_test() ? outermost(event.stack) : nullptr) {
    const NameSet& words = first->call.module->read(*first->call.unit()).mentions;
    if (words.has("patch") || words.has("monkeypatch")) return false;
  }
  // Code that catches an error may depend on which one it is.
  if (report.proposal && (certainty != Certainty::Proved || event.ambient.expects_error)) report.proposal->safe = false;
  return true;
}

}  // namespace castlint
