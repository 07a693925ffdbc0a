#include "analyzer/evaluator/summaries.h"

#include <mutex>

#include "analyzer/evaluator/evaluator.h"

namespace castlint {
namespace {

// Past this, those that wait are set aside and started again later, which spares the stack.
constexpr int kMostNested = 48;

struct Cycle {
  size_t first;
};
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

void Summaries::add(const Unit* unit, Summary&& summary) {
  const std::unique_lock lock(mutex_);
  known_.try_emplace(unit, std::move(summary));
}

const Summary& Summaries::Asker::summary_of(Function function) {
  if (const Summary* known = all_.find(function.unit)) return *known;
  const auto same = std::ranges::find(waiting_, function.unit, [](const Waiting& one) { return one.function.unit; });
  if (same != waiting_.end()) throw Cycle{static_cast<size_t>(same - waiting_.begin())};
  const size_t own = waiting_.size();
  waiting_.push_back({function});
  if (nesting_ >= kMostNested) throw TooDeep();
  for (const int nesting = nesting_; waiting_.size() > own; nesting_ = nesting) {
    try {
      ++nesting_;
      make_last();
    } catch (const Cycle& cycle) {
      if (cycle.first < own) throw;
      end_cycle(cycle.first);
    } catch (const TooDeep&) {
      if (nesting > 0) throw;
    }
  }
  return *all_.find(function.unit);
}

void Summaries::Asker::make_last() {
  const size_t own = waiting_.size() - 1;
  const auto [module, unit] = waiting_[own].function;
  std::optional<Footprint> footprint;
  if (Footprint::is_kept()) footprint.emplace();
  const auto read = [&] { return footprint ? footprint->take() : Footprint::Record(); };
  Unobserved observer;
  CapCounts caps;
  try {
    const World world{all_.project_, all_.defaults_, all_.configs_, all_.settings_, *module};
    Summary summary = Evaluator(world, {.summary = true}, *this, observer, caps).summarise(*unit);
    summary.read = read();
    all_.add(unit, std::move(summary));
  } catch (...) {
    waiting_[own].read = read();
    throw;
  }
  waiting_.pop_back();
}

void Summaries::Asker::end_cycle(size_t first) {
  Footprint all;
  for (const Waiting& member : std::span(waiting_).subspan(first)) Footprint::include(member.read);
  const Footprint::Record read = all.take();
  for (; waiting_.size() > first; waiting_.pop_back()) all_.add(waiting_.back().function.unit, {.read = read});
}

}  // namespace castlint
