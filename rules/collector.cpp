#include "rules/collector.h"
#include "rules/config_maps.h"
#include "rules/registry.h"

namespace castlint {
namespace {

const std::vector<const Rule*>& subscribers(EventKind kind) {
  static const auto table = [] {
    std::array<std::vector<const Rule*>, 16> lists;
    for (size_t bit = 0; bit < lists.size(); ++bit)
      std::ranges::copy_if(all_rules(), std::back_inserter(lists[bit]),
                           [&](const Rule* rule) { return (rule->events >> bit & 1) != 0; });
    return lists;
  }();
  return table[static_cast<size_t>(kind)];
}

}  // namespace

void Collector::observe(const Trace& trace) {
  const Machine& machine = trace.machine;
  std::vector<Report> fresh;
  std::unordered_map<const Node*, int> reported;
  for (const Event* event : trace.events) {
    // A tree of calls can reach one place thousands of times, and the first few say all that there is to say.
    constexpr int kMostVisits = 12;
    if (!event->general && !reported.empty() && reported.contains(event->site.node) &&
        reported[event->site.node] >= kMostVisits)
      continue;
    const auto run = [&](const Rule& rule, const auto& check) {
      if (machine.concrete() ? !rule.per_machine : rule.per_machine && machine.consulted != 0) return;
      Context context(world_, trace, rule, *event, fresh);
      check(context);
      if (!fresh.empty()) ++reported[event->site.node];
      for (Report& report : fresh) keep(std::move(report), *event);
      fresh.clear();
    };
    for (const Rule* rule : subscribers(event->kind)) {
      if (event->reachable || rule->reads_dead_code)
        run(*rule, [&](Context& context) { rule->check(*event, context); });
    }
    for (const ConfigNode& dict : machine.concrete() ? std::vector<ConfigNode>() : dicts_handed_on(*event)) {
      if (event->site.module->mentions("deepspeed_config_file")) Footprint::lose_track();
      for (const Rule* rule : all_rules()) run(*rule, [&](Context& context) { check_maps(*rule, dict, context); });
    }
  }
}

void Collector::keep(Report report, const Event& event) {
  const Finding& finding = report.finding;
  if (finding.severity == Severity::Error && event.ambient.expects_error) return;
  // Code that catches an error may depend on which one it is.
  if (report.proposal && event.ambient.expects_error) report.proposal->safe = false;
  // The root's own call shows which caller it is; the calls in between would only add length.
  if (const CallStack* first = outermost(event.stack)) report.note(first->call, "reached from this call");
  reports_.push_back(std::move(report));
}

}  // namespace castlint
