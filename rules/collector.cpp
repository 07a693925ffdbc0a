#include "rules/collector.h"
#include "rules/config_maps.h"

namespace castlint {

void Collector::observe(const Trace& trace) {
  const Machine& machine = trace.machine;
  std::vector<const Rule*> watching;
  for (const Rule* rule : rules_) {
    const bool sees = machine.concrete() ? rule->per_machine : !rule->per_machine || machine.consulted == 0;
    if (sees && (rule->check != nullptr || rule->check_config != nullptr)) watching.push_back(rule);
  }
  std::vector<Report> fresh;
  for (const Event* event : trace.events) {
    const uint16_t kind = on({event->kind});
    const std::vector<ConfigNode> dicts = machine.concrete() ? std::vector<ConfigNode>() : dicts_handed_on(*event);
    for (const Rule* rule : watching) {
      const bool subscribed = (rule->events & kind) != 0 && (event->reachable || rule->reads_dead_code);
      if (!subscribed && dicts.empty()) continue;
      Context context(world_, trace, *rule, *event, fresh);
      if (subscribed) rule->check(*event, context);
      for (const ConfigNode& dict : dicts) check_maps(*rule, dict, context);
      for (Report& report : fresh) keep(std::move(report), *event);
      fresh.clear();
    }
  }
}

void Collector::keep(Report report, const Event& event) {
  const Finding& finding = report.finding;
  if (!selected_(*finding.location.file, *finding.rule) ||
      (finding.severity == Severity::Error && event.ambient.expects_error))
    return;
  // Code that catches an error may depend on which one it is.
  if (report.proposal && event.ambient.expects_error) report.proposal->safe = false;
  // The root's own call shows which caller it is; the calls in between would only add length.
  if (const CallStack* first = outermost(event.stack)) report.note(first->call, "reached from this call");
  reports_.push_back(std::move(report));
}

}  // namespace castlint
