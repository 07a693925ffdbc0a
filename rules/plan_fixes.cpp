#include "rules/plan_fixes.h"

#include <algorithm>
#include <map>
#include <set>

#include "fixers/render.h"

namespace castlint {
namespace {

using Members = std::vector<Report*>;

// Renders a proposal into a fix of its own.
std::shared_ptr<Fix> single_fix(const Report& report) {
  const std::optional<Rendering> rendering = render(*report.module, report.proposal->rewrite);
  if (!rendering || rendering->edits.empty()) return nullptr;
  auto fix = std::make_shared<Fix>(Fix{report.proposal->safe, {report.proposal->rewrite}, rendering->edits});
  if (rendering->import) fix->edits.push_back(*rendering->import);
  return fix;
}

// The reports that are tied to `start` through the variables that they use.
Members component_of(Report* start, const std::multimap<uint32_t, Report*>& by_group) {
  Members members{start};
  std::set<const Report*> known{start};
  std::set<uint32_t> groups;
  for (size_t next = 0; next < members.size(); ++next) {
    for (const Proposal::Membership& membership : members[next]->proposal->memberships) {
      if (!groups.insert(membership.group->definition).second) continue;
      const auto [first, last] = by_group.equal_range(membership.group->definition);
      for (auto entry = first; entry != last; ++entry) {
        if (known.insert(entry->second).second) members.push_back(entry->second);
      }
    }
  }
  return members;
}

void join_fixes(const Members& members) {
  std::set<uint32_t> covered;
  std::set<uint32_t> needed;
  bool optional = true;
  auto whole = std::make_shared<Fix>(Fix{.safe = true});
  for (const Report* member : members) {
    const Fix& own = *member->finding.fix;
    whole->safe = whole->safe && own.safe;
    whole->rewrites.push_back(own.rewrites[0]);
    whole->edits.insert(whole->edits.end(), own.edits.begin(), own.edits.end());
    for (const auto& [group, use] : member->proposal->memberships) {
      covered.insert(use);
      needed.insert(group->uses.begin(), group->uses.end());
      optional = optional && group->optional;
      whole->edits.insert(whole->edits.end(), group->edits.begin(), group->edits.end());
      whole->claims.insert(whole->claims.end(), group->claims.begin(), group->claims.end());
    }
  }
  std::vector<Edit>& edits = whole->edits;
  normalise(edits);
  const bool complete = covered == needed && std::adjacent_find(edits.begin(), edits.end(), collide) == edits.end();
  // No fix that is safe alone becomes unsafe for the sake of removing a definition.
  const auto as_safe = [&](const Report* member) { return member->finding.fix->safe == whole->safe; };
  if (optional && !(complete && std::ranges::all_of(members, as_safe))) return;
  for (Report* member : members) member->finding.fix = complete ? whole : nullptr;
}

}  // namespace

void plan_fixes(std::span<Report> reports) {
  std::multimap<uint32_t, Report*> by_group;
  for (Report& report : reports) {
    if (report.proposal) report.finding.fix = single_fix(report);
    if (!report.finding.fix || !report.proposal) continue;
    std::sort(report.finding.fix->edits.begin(), report.finding.fix->edits.end());
    for (const Proposal::Membership& membership : report.proposal->memberships)
      by_group.emplace(membership.group->definition, &report);
  }
  std::set<const Report*> done;
  for (const auto& [definition, report] : by_group) {
    if (done.contains(report)) continue;
    const Members members = component_of(report, by_group);
    done.insert(members.begin(), members.end());
    join_fixes(members);
  }
}

}  // namespace castlint
