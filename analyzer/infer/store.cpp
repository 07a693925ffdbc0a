#include "analyzer/infer/store.h"

#include <cstdlib>
#include <utility>

namespace castlint {
namespace {

// The literals that tell one outcome from the others come first; the rest are kept while there is room.
Guard guard_of(const Outcome& outcome, const std::vector<Outcome>& all) {
  Guard guard;
  if (outcome.certainty == Certainty::Lost) guard.drop();
  for (const Literal literal : outcome.literals) {
    if (guard.dropped() && guard.full()) break;
    bool opposed = false;
    for (auto other = all.begin(); !opposed && other != all.end(); ++other) {
      for (const Literal theirs : &*other != &outcome ? std::span(other->literals) : std::span<Literal>())
        opposed |= theirs == -literal;
    }
    if (opposed) guard.add(literal);
  }
  for (const Literal literal : outcome.literals) {
    if (guard.literals().size() < 3) guard.add(literal);
  }
  return guard;
}

}  // namespace

Cell Store::allocate(size_t count) {
  const Cell first = cell_count();
  for (; count > 0; --count) cells_.push_back(nullptr);
  return first;
}

Cell Store::find(uint32_t owner, std::string_view name) const {
  if (!has_fields(owner)) return kNoCell;
  // Most owners have one field, and that is not in the table.
  const Field& last = fields_[last_fields_[owner]];
  if (last.name == name) return last.cell;
  const Cell* cell = last.previous != 0 ? named_.find({owner, name}) : nullptr;
  return cell != nullptr ? *cell : kNoCell;
}

Cell Store::field(uint32_t owner, std::string_view name, ValueRef initial) {
  if (const Cell cell = find(owner, name)) return cell;
  if (owner >= last_fields_.size()) last_fields_.resize(owner + size_t{1024});
  const uint32_t previous = std::exchange(last_fields_[owner], fields_.size());
  if (previous != 0) named_.try_emplace({owner, fields_[previous].name}, fields_[previous].cell);
  fields_.push_back({name, cell_count(), previous});
  owners_.resize(cells_.size());
  owners_.push_back(owner);
  cells_.push_back(initial);
  return fields_.back().cell;
}

std::vector<Store::Field> Store::fields(uint32_t owner) const {
  const uint32_t last = has_fields(owner) ? last_fields_[owner] : 0;
  size_t count = 0;
  for (uint32_t at = last; at != 0; at = fields_[at].previous) ++count;
  std::vector<Field> all(count);
  for (uint32_t at = last; at != 0; at = fields_[at].previous) all[--count] = fields_[at];
  return all;
}

ValueRef Store::value_at(Mark mark, Cell cell) const {
  return std::ranges::find(trail_.begin() + static_cast<ptrdiff_t>(mark.trail), trail_.end(), cell, &Write::cell)
      ->value;
}

void Store::write(Cell cell, ValueRef value) {
  if (cells_[cell] == value) return;
  trail_.push_back({cell, cells_[cell]});
  cells_[cell] = value;
  if (log != nullptr) log->push_back({cell, value});
}

ValueRef Store::possible_options(ValueRef value) {
  const auto allowed = [&](size_t option) {
    bool ruled_out = false;
    for (const Literal literal : value->guards[option].literals()) ruled_out |= supposed(literal) < 0;
    return !ruled_out;
  };
  size_t count = 0;
  for (size_t i = 0; i < value->items.size(); ++i) count += allowed(i) ? 1 : 0;
  if (count == value->items.size() || count == 0) return value;
  std::vector<Option> options;
  options.reserve(count);
  for (size_t i = 0; i < value->items.size(); ++i) {
    if (allowed(i)) options.push_back({value->items[i], value->guards[i]});
  }
  return values_.unite(options);
}

void Store::suppose(Literal literal) {
  if (literal == 0 || supposed(literal) != 0) return;
  if (truth_.size() < values_.count()) truth_.resize(values_.count() * size_t{2});
  truth_[std::abs(literal)] = literal > 0 ? 1 : -1;
  path_.push_back(literal);
}

void Store::truncate_path(size_t size) {
  for (; path_.size() > size; path_.pop_back()) truth_[std::abs(path_.back())] = 0;
}

Outcome Store::capture(Mark since) {
  Outcome outcome;
  if (trail_.size() > since.trail) outcome.writes.reserve(std::min<size_t>(trail_.size() - since.trail, 32));
  ++stamp_;
  if (stamps_.size() < cells_.size()) stamps_.resize(cells_.size() * 2);
  for (size_t i = since.trail; i < trail_.size(); ++i) {
    const auto [cell, before] = trail_[i];
    if (std::exchange(stamps_[cell], stamp_) != stamp_ && cells_[cell] != before)
      outcome.writes.push_back({cell, cells_[cell]});
  }
  outcome.literals.assign(path_.begin() + static_cast<ptrdiff_t>(std::min(since.path, path_.size())), path_.end());
  return outcome;
}

void Store::rewind(Mark to) {
  for (; trail_.size() > to.trail; trail_.pop_back()) cells_[trail_.back().cell] = trail_.back().value;
  truncate_path(to.path);
}

ValueRef Store::merge(const std::vector<Outcome>& outcomes) {
  if (outcomes.size() == 1) {
    for (const Write& change : outcomes[0].writes) write(change.cell, change.value);
    for (const Literal literal : outcomes[0].literals) suppose(literal);
    return outcomes[0].value;
  }
  struct Entry {
    Cell cell;
    uint32_t outcome;
    ValueRef value;
  };
  const auto idle = [](const Outcome& outcome) { return outcome.writes.empty(); };
  const auto like_first = [&](const Outcome& outcome) { return outcome.value == outcomes[0].value; };
  if (std::ranges::all_of(outcomes, idle) && std::ranges::all_of(outcomes, like_first))
    return outcomes.empty() ? nullptr : outcomes[0].value;
  std::vector<Entry> entries;
  entries.reserve(32);
  std::vector<Option> options;
  options.reserve(outcomes.size());
  for (const Outcome& outcome : outcomes) {
    for (const Write& change : outcome.writes)
      entries.push_back({change.cell, static_cast<uint32_t>(options.size()), change.value});
    options.push_back({outcome.value, guard_of(outcome, outcomes)});
  }
  ValueRef result = values_.unite(options);
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.cell < b.cell; });
  std::vector<Option> held;
  for (size_t i = 0; i < entries.size();) {
    const Cell cell = entries[i].cell;
    held.assign(options.begin(), options.end());
    for (Option& option : held) option.value = cells_[cell];
    const size_t first = i;
    for (; i < entries.size() && entries[i].cell == cell; ++i) held[entries[i].outcome].value = entries[i].value;
    // What was there before is a witness only where a condition tells that way from those that changed it.
    for (Option& option : held) {
      const auto overlaps = [&](const Entry& entry) { return !options[entry.outcome].guard.contradicts(option.guard); };
      if (option.value == cells_[cell] && std::ranges::any_of(std::span(entries).subspan(first, i - first), overlaps))
        option.guard.drop();
    }
    write(cell, values_.unite(held));
  }
  return result;
}

void Store::release(Mark since, Cell first, Cell last) {
  const auto inside = [=](const Write& change) { return change.cell >= first && change.cell < last; };
  trail_.erase(std::remove_if(trail_.begin() + static_cast<ptrdiff_t>(since.trail), trail_.end(), inside),
               trail_.end());
}

void Store::swap_paths() {
  if (detours_ == other_paths_.size()) other_paths_.emplace_back();
  path_.swap(other_paths_[detours_].first);
  truth_.swap(other_paths_[detours_].second);
}

Store::Detour Store::leave_path() {
  swap_paths();
  ++detours_;
  return {{trail_.size(), 0}, cell_count()};
}

void Store::return_to_path(const Detour& detour) {
  release(detour.mark, detour.first_new, cell_count());
  rewind(detour.mark);
  --detours_;
  swap_paths();
}

}  // namespace castlint
