#include "analyzer/evaluator/summaries.h"

#include <mutex>

#include "analyzer/evaluator/evaluator.h"

namespace castlint {
namespace {

// Past this, those that wait are set aside and started again later, which spares the stack.
constexpr int kMostNested = 48;

struct TooDeep {};

struct Unobserved : Observer {
  void observe(const Trace& /*trace*/) override {}
};

}  // namespace

const Summary* Summaries::find(const Unit* unit) const {
  const std::shared_lock lock(mutex_);
  const auto found = known_.find(unit);
  return found != known_.end() ? &found->second : nullptr;
}

void Summaries::add(std::span<Draft> cycle) {
  const bool trains = std::ranges::any_of(cycle, [](const Draft& draft) { return draft.summary.trains; });
  const std::unique_lock lock(mutex_);
  if (known_.contains(cycle[0].function.unit)) return;
  // An edit to any of them may break the cycle, so each has read what the next has.
  Summary* first = nullptr;
  Summary* last = nullptr;
  for (Draft& draft : cycle) {
    const auto [entry, fresh] = known_.try_emplace(draft.function.unit, std::move(draft.summary));
    if (!fresh) continue;
    Summary& summary = entry->second;
    if (trains) summary.trains = summary.gives_facts = true;
    if (last != nullptr) last->read.included.push_back(&summary.read);
    if (first == nullptr) first = &summary;
    last = &summary;
  }
  if (last != first) last->read.included.push_back(&first->read);
}

const Summary* Summaries::Asker::summary_of(Function function) {
  if (const Summary* known = all_.find(function.unit)) return known;
  const auto [place, fresh] = places_.try_emplace(function.unit, drafts_.size());
  if (!fresh) {
    size_t& earliest = drafts_[unfinished_.back()].earliest;
    earliest = std::min(earliest, place->second);
    return nullptr;
  }
  const size_t depth = unfinished_.size();
  unfinished_.push_back(drafts_.size());
  drafts_.push_back({function, drafts_.size()});
  if (nesting_ >= kMostNested) throw TooDeep();
  for (const int nesting = nesting_; unfinished_.size() > depth; nesting_ = nesting) {
    try {
      ++nesting_;
      make_last();
    } catch (const TooDeep&) {
      if (nesting > 0) throw;
    }
  }
  return all_.find(function.unit);
}

void Summaries::Asker::make_last() {
  const size_t own = unfinished_.back();
  const auto [module, unit] = drafts_[own].function;
  std::optional<Footprint> footprint;
  if (Footprint::is_kept()) footprint.emplace();
  Unobserved observer;
  CapCounts caps;
  const World world{all_.project_, all_.defaults_, all_.configs_, all_.settings_, *module};
  Summary summary = Evaluator(world, {.summary = true}, *this, observer, caps).summarise(*unit);
  if (footprint) summary.read = footprint->take();
  drafts_[own].summary = std::move(summary);
  unfinished_.pop_back();
  if (drafts_[own].earliest < own) {
    size_t& earliest = drafts_[unfinished_.back()].earliest;
    earliest = std::min(earliest, drafts_[own].earliest);
    return;
  }
  all_.add(std::span(drafts_).subspan(own));
  for (; drafts_.size() > own; drafts_.pop_back()) places_.erase(drafts_.back().function.unit);
}

}  // namespace castlint
