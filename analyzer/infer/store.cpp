#include "analyzer/infer/store.h"

#include <cstdlib>
#include <utility>

namespace castlint {
namespace {

bool has(const std::vector<Literal>& literals, Literal literal) {
  return std::find(literals.begin(), literals.end(), literal) != literals.end();
}

// The literals that tell one outcome from the others come first; the rest are kept while there is room.
Guard guard_of(const Outcome& outcome, const std::vector<Outcome>& all) {
  Guard guard;
  if (outcome.doubtful) guard.drop();
  for (const Literal literal : outcome.literals) {
    if (guard.dropped() && guard.full()) break;
    if (std::any_of(all.begin(), all.end(), [&](const Outcome& other) { return has(other.literals, -literal); })) {
      guard.add(literal);
    }
  }
  for (const Literal literal : outcome.literals) {
    if (guard.literals().size() < 3) guard.add(literal);
  }
  return guard;
}

}  // namespace

Cell Store::allocate(size_t count) {
  const Cell first = cell_count();
  cells_.resize(first + count);
  stamps_.resize(first + count);
  return first;
}

Cell Store::find(uint32_t owner, std::string_view name) const {
  if (owner >= field_lists_.size()) return kNoCell;
  for (const Field& field : fields_[field_lists_[owner]]) {
    if (field.name == name) return field.cell;
  }
  return kNoCell;
}

Cell Store::field(uint32_t owner, std::string_view name, ValueRef initial) {
  if (const Cell cell = find(owner, name)) return cell;
  const Cell cell = allocate(1);
  cells_[cell] = initial;
  if (owner >= field_lists_.size()) field_lists_.resize(owner * size_t{2} + 1);
  if (field_lists_[owner] == 0) {
    field_lists_[owner] = static_cast<uint32_t>(fields_.size());
    fields_.emplace_back();
  }
  fields_[field_lists_[owner]].push_back({name, cell});
  return cell;
}

std::vector<Store::Field> Store::fields(uint32_t owner) const {
  return fields_[owner < field_lists_.size() ? field_lists_[owner] : 0];
}

void Store::write(Cell cell, ValueRef value) {
  if (cells_[cell] == value) return;
  trail_.push_back({cell, cells_[cell]});
  cells_[cell] = value;
  if (log != nullptr) log->push_back({cell, value});
}

ValueRef Store::possible(ValueRef value) {
  if (!value->is(Kind::Union) || path_.empty()) return value;
  const auto allowed = [&](size_t option) {
    const std::span<const Literal> literals = value->guards[option].literals();
    return std::none_of(literals.begin(), literals.end(), [&](Literal literal) { return supposed(literal) < 0; });
  };
  size_t count = 0;
  for (size_t i = 0; i < value->items.size(); ++i) count += allowed(i) ? 1 : 0;
  if (count == value->items.size() || count == 0) return value;
  std::vector<Option> options;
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

int Store::supposed(Literal literal) const {
  const auto id = static_cast<size_t>(std::abs(literal));
  if (id >= truth_.size()) return 0;
  return literal > 0 ? truth_[id] : -truth_[id];
}

void Store::truncate_path(size_t size) {
  for (; path_.size() > size; path_.pop_back()) truth_[std::abs(path_.back())] = 0;
}

Outcome Store::capture(Mark since) {
  Outcome outcome;
  outcome.writes.reserve(std::min<size_t>(trail_.size() - std::min(since.trail, trail_.size()), 32));
  ++stamp_;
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
  std::vector<Entry> entries;
  std::vector<Option> options;
  options.reserve(outcomes.size());
  for (const Outcome& outcome : outcomes) {
    for (const Write& change : outcome.writes)
      entries.push_back({change.cell, static_cast<uint32_t>(options.size()), change.value});
    options.push_back({outcome.value, guard_of(outcome, outcomes)});
  }
  ValueRef result = values_.unite(options);
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.cell < b.cell; });
  for (size_t i = 0; i < entries.size();) {
    const Cell cell = entries[i].cell;
    for (Option& option : options) option.value = cells_[cell];
    for (; i < entries.size() && entries[i].cell == cell; ++i) options[entries[i].outcome].value = entries[i].value;
    write(cell, values_.unite(options));
  }
  return result;
}

void Store::release(Mark since, Cell first, Cell last) {
  const auto inside = [=](const Write& change) { return change.cell >= first && change.cell < last; };
  trail_.erase(std::remove_if(trail_.begin() + static_cast<ptrdiff_t>(since.trail), trail_.end(), inside),
               trail_.end());
}

Store::Detour Store::leave_path() {
  Detour detour{{trail_.size(), 0}, cell_count(), path_};
  truncate_path(0);
  return detour;
}

void Store::return_to_path(const Detour& detour) {
  release(detour.mark, detour.first_new, cell_count());
  rewind(detour.mark);
  for (const Literal literal : detour.path) suppose(literal);
}

}  // namespace castlint
