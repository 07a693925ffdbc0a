#include "rules/collector.h"

#include "base/text.h"
#include "rules/config_maps.h"
#include "rules/project_terms.h"
#include "rules/registry.h"
#include "rules/verdict.h"

namespace castlint {
namespace {

constexpr size_t kKinds = 16;
constexpr size_t kOfLibrary = static_cast<size_t>(Calls::OfLibraries);
constexpr size_t kWithKeywords = static_cast<size_t>(Calls::WithKeywords);
// One list for each kind of event, and behind them one for each combination of those two marks of a call.
using Subscribers = std::array<std::vector<const Rule*>, kKinds + 4>;

size_t list_for(const Event& event) {
  if (event.kind != EventKind::Call) return static_cast<size_t>(event.kind);
  const auto of_library = [](const Value& callee) {
    return one_of(callee.kind, {Kind::External, Kind::LegacyType, Kind::Partial});
  };
  const bool plain = std::ranges::all_of(event.arguments, [](const Argument& given) { return given.keyword.empty(); });
  return kKinds + (event.callee->find(of_library) != nullptr ? kOfLibrary : 0) + (plain ? 0 : kWithKeywords);
}

// For each kind of event, the rules that see it on this machine.
const Subscribers& subscribers(const Machine& machine) {
  const auto choose = [](bool per_machine, bool others) {
    Subscribers lists;
    for (const Rule* rule : all_rules()) {
      // What an op is given can depend on the machine and the settings, whatever the rule.
      const uint16_t everywhere = rule->per_machine ? 0 : on({EventKind::Op, EventKind::Library, EventKind::Training});
      const uint16_t events = rule->events & ((rule->per_machine ? per_machine : others) ? ~0 : everywhere);
      for (size_t bit = 0; bit < kKinds; ++bit) {
        if ((events >> bit & 1) != 0 && bit != static_cast<size_t>(EventKind::Call)) lists[bit].push_back(rule);
      }
      if ((events & on({EventKind::Call})) == 0) continue;
      const auto needed = static_cast<size_t>(rule->calls);
      for (size_t marks = 0; kKinds + marks < lists.size(); ++marks) {
        if ((marks & needed) == needed) lists[kKinds + marks].push_back(rule);
      }
    }
    return lists;
  };
  static const std::array tables{choose(true, false), choose(false, true), choose(true, true)};
  return tables[machine.concrete() ? 0 : machine.consulted != 0 ? 1 : 2];
}

}  // namespace

void Collector::observe(const Trace& trace) {
  const Machine& machine = trace.machine;
  const Subscribers& lists = subscribers(machine);
  std::vector<Report> fresh;
  std::unordered_map<const Node*, int> reported;
  for (const Event* event : trace.events) {
    // A tree of calls can reach one place thousands of times, and the first few say all that there is to say.
    constexpr int kMostVisits = 12;
    if (!event->general && !reported.empty() && reported.contains(event->site.node) &&
        reported[event->site.node] >= kMostVisits)
      continue;
    Context context(world_, trace, *event, fresh);
    for (const Rule* rule : lists[list_for(*event)]) {
      if (!event->reachable && !rule->reads_dead_code) continue;
      if (rule->stand_ins == (trace.scenario.stand_ins ? StandIns::Never : StandIns::Only)) continue;
      context.speak_for(*rule);
      rule->check(*event, context);
    }
    for (const ConfigNode& dict :
         machine.concrete() || trace.scenario.stand_ins ? std::vector<ConfigNode>() : dicts_handed_on(*event)) {
      if (event->site.module->mentions("deepspeed_config_file")) Footprint::lose_track();
      for (const Rule* rule : all_rules()) check_maps(*rule, dict, context);
    }
    if (fresh.empty()) continue;
    ++reported[event->site.node];
    for (Report& report : fresh) keep(std::move(report), *event, trace);
    fresh.clear();
  }
}

void Collector::keep(Report report, const Event& event, const Trace& trace) {
  if (!judge(report, event, trace, world_.module)) return;
  apply_project_terms(report, world_);
  // The root's own call shows which caller it is; the calls in between would only add length.
  if (const CallStack* first = outermost(event.stack)) report.note(first->call, "reached from this call");
  reports_.push_back(std::move(report));
}

}  // namespace castlint
