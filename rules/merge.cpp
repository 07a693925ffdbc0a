#include "rules/merge.h"

#include <algorithm>
#include <tuple>

#include "base/text.h"
#include "rules/plan_fixes.h"

namespace castlint {
namespace {

auto place_of(const Report& report) {
  const Finding& finding = report.finding;
  return std::tuple(std::string_view(finding.location.file->path()), finding.location.span, finding.rule->code);
}

// Shorter derivations come first, then those within the file. The rest only makes the choice repeatable.
bool comes_first(const Report& a, const Report& b) {
  if (place_of(a) != place_of(b)) return place_of(a) < place_of(b);
  const auto key = [](const Report& report) {
    return std::tuple(report.finding.severity != Severity::Error, report.finding.related.size(), !report.general,
                      std::string_view(report.finding.message));
  };
  if (key(a) != key(b)) return key(a) < key(b);
  const auto step = [&](const Note& note) {
    const SourceFile* file = note.location.file;
    return std::tuple(file != a.finding.location.file, std::string_view(file->path()), note.location.span);
  };
  return std::ranges::lexicographical_compare(a.finding.related, b.finding.related, {}, step, step);
}

bool same_rewrite(const Proposal& a, const Proposal& b) {
  return a.rewrite.node == b.rewrite.node && a.rewrite.after == b.rewrite.after;
}

// A safe fix needs the visit with unknown parameters to prove it. An unsafe one needs every visit that has an opinion
// to agree.
Report* decide_fix(std::span<Report> visits) {
  std::optional<bool> reads_size;
  for (const Report& visit : visits) {
    if (visit.veto || (reads_size && visit.reads_size && reads_size != visit.reads_size)) return nullptr;
    if (visit.reads_size) reads_size = visit.reads_size;
  }
  Report* chosen = nullptr;
  bool proved = true;
  for (Report& visit : visits) {
    if (!visit.general) continue;
    proved = proved && visit.proposal && (visit.proposal->safe || visit.proposal->was_safe) &&
             (chosen == nullptr || same_rewrite(*chosen->proposal, *visit.proposal));
    if (chosen == nullptr && visit.proposal) chosen = &visit;
  }
  if (chosen != nullptr && proved) return chosen;
  for (Report& visit : visits) {
    if (chosen == nullptr && visit.proposal) chosen = &visit;
    if (visit.proposal && !same_rewrite(*chosen->proposal, *visit.proposal)) return nullptr;
  }
  if (chosen != nullptr) chosen->proposal->safe = false;
  return chosen;
}

bool superseded(const Report& report, std::span<const Report> neighbours) {
  return std::any_of(neighbours.begin(), neighbours.end(), [&](const Report& other) {
    return other.finding.location == report.finding.location &&
           contains(other.finding.rule->supersedes, report.finding.rule->code);
  });
}

}  // namespace

std::vector<Finding> merge_reports(std::vector<Report> reports, const std::function<bool(const Finding&)>& suppressed) {
  std::stable_sort(reports.begin(), reports.end(), comes_first);
  std::vector<Report> merged;
  for (auto first = reports.begin(); first != reports.end();) {
    const auto last =
        std::find_if(first, reports.end(), [&](const Report& report) { return place_of(report) != place_of(*first); });
    if (const std::optional<Standing> most = std::ranges::max_element(first, last, {}, &Report::withdraws)->withdraws)
      first = std::stable_partition(first, last, [&](const Report& visit) { return visit.standing <= most; });
    if (first == last) continue;
    // The visit that gives the fix also shows the evidence for it.
    Report* fixer = decide_fix({first, last});
    if (fixer == nullptr) first->proposal.reset();
    // Plain edits must suit every visit too.
    const auto same_edits = [&](const Report& visit) {
      return visit.finding.fix && visit.finding.fix->edits == first->finding.fix->edits;
    };
    if (first->finding.fix && !std::all_of(first, last, same_edits)) first->finding.fix = nullptr;
    const auto is_wider = [&](const Report& visit) { return visit.finding.only_on != first->finding.only_on; };
    const bool anywhere = std::any_of(first, last, is_wider);
    merged.push_back(std::move(fixer != nullptr ? *fixer : *first));
    if (anywhere) merged.back().only_on(OnlyOn::Any);
    first = last;
  }
  std::vector<Report> kept;
  constexpr size_t kReach = 4;  // reports of one place lie side by side
  for (size_t index = 0; index < merged.size(); ++index) {
    const size_t from = index - std::min(index, kReach);
    const std::span<const Report> neighbours =
        std::span(merged).subspan(from, std::min(merged.size() - from, 2 * kReach + 1));
    if (!superseded(merged[index], neighbours) && !suppressed(merged[index].finding)) kept.push_back(merged[index]);
  }
  for (auto first = kept.begin(); first != kept.end();) {
    const auto last = std::find_if(first, kept.end(), [&](const Report& report) {
      return report.finding.location.file != first->finding.location.file;
    });
    plan_fixes({first, last});
    first = last;
  }
  std::vector<Finding> findings;
  findings.reserve(kept.size());
  for (Report& report : kept) findings.push_back(std::move(report.finding));
  return findings;
}

}  // namespace castlint
