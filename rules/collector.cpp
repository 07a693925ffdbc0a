#include "rules/collector.h"

namespace castlint {

void Collector::observe(const Trace& trace) {
  std::vector<Report> fresh;
  for (const Event* event : trace.events) {
    const uint8_t kind = on({event->kind});
    for (const Rule* rule : rules_) {
      if ((rule->events & kind) == 0 || (!event->reachable && !rule->reads_dead_code)) continue;
      Context context(world_, trace.values, *rule, *event, fresh);
      rule->check(*event, context);
      for (Report& report : fresh) keep(std::move(report), *event);
      fresh.clear();
    }
  }
}

void Collector::keep(Report report, const Event& event) {
  const Finding& finding = report.finding;
  if (!selected_(*report.module, *finding.rule) || (finding.severity == Severity::Error && event.ambient.expects_error))
    return;
  // Code that catches an error may depend on which one it is.
  if (report.proposal && event.ambient.expects_error) report.proposal->safe = false;
  // The root's own call shows which caller it is; the calls in between would only add length.
  if (const CallStack* first = outermost(event.stack)) report.note(first->call, "reached from this call");
  reports_.push_back(std::move(report));
}

}  // namespace castlint
