#pragma once

#include <string_view>
#include <vector>

#include "analyzer/infer/values.h"
#include "base/flat_map.h"

namespace castlint {

// A place that holds a value: a variable, an attribute, or what a container holds.
using Cell = uint32_t;
inline constexpr Cell kNoCell = 0;

struct Write {
  Cell cell;
  ValueRef value;
};

struct Mark {
  size_t trail = 0;
  size_t path = 0;
};

// One way in which a piece of code can end: what it wrote and what it took for granted since a mark.
struct Outcome {
  std::vector<Write> writes{};
  std::vector<Literal> literals{};
  ValueRef value = nullptr;
  bool reachable = true;
  Certainty certainty = Certainty::Proved;  // Lost when it is possible only in theory, like a loop that never runs
};

// Everything that changes as code runs. Writes leave a trail, so that a branch is tried, captured and undone, and
// branches are merged, at a cost that follows what they wrote.
class Store {
 public:
  struct Field {
    std::string_view name;
    Cell cell;
    uint32_t previous;  // of the same owner
  };

  explicit Store(Values& values) : values_(values) {}

  Cell allocate(size_t count);
  Cell cell_count() const { return static_cast<Cell>(cells_.size()); }
  Cell find(uint32_t owner, std::string_view name) const;
  // Makes the field when it is missing, holding `initial` on every path.
  Cell field(uint32_t owner, std::string_view name, ValueRef initial = nullptr);
  std::vector<Field> fields(uint32_t owner) const;
  template <typename Test>
  bool any_field(uint32_t owner, const Test& test) const {
    for (uint32_t at = has_fields(owner) ? last_fields_[owner] : 0; at != 0; at = fields_[at].previous) {
      if (test(Field(fields_[at]))) return true;
    }
    return false;
  }

  // Null when nothing was stored. Options that the current path rules out are left out.
  ValueRef read(Cell cell) { return cells_[cell] == nullptr ? nullptr : possible(cells_[cell]); }
  ValueRef read(uint32_t owner, std::string_view name) { return read(find(owner, name)); }
  ValueRef raw(Cell cell) const { return cells_[cell]; }
  // What a cell that has been written since the mark held there.
  ValueRef value_at(Mark mark, Cell cell) const;
  // The object that it is a field of; 0 for a variable.
  uint32_t owner_of(Cell cell) const { return cell < owners_.size() ? owners_[cell] : 0; }
  void write(Cell cell, ValueRef value);
  void initialise(Cell cell, ValueRef value) { cells_[cell] = value; }
  ValueRef possible(ValueRef value) {
    return value->is(Kind::Union) && !path_.empty() ? possible_options(value) : value;
  }

  void suppose(Literal literal);
  // 1 when the path takes it to hold, -1 when it takes the opposite, else 0.
  int supposed(Literal literal) const {
    const auto id = static_cast<size_t>(std::abs(literal));
    if (id >= truth_.size() || truth_[id] == 0) return 0;
    if (decided != nullptr) decided->push_back(static_cast<Literal>(id) * truth_[id]);
    return literal > 0 ? truth_[id] : -truth_[id];
  }
  // While it is set, each condition that the path is found to decide is logged here, as it holds.
  std::vector<Literal>* decided = nullptr;
  std::span<const Literal> path() const { return path_; }

  Mark mark() const { return {trail_.size(), path_.size()}; }
  Outcome capture(Mark since);
  void rewind(Mark to);
  // Continues from all of `outcomes`, which were captured from the present state, and returns their joined value.
  ValueRef merge(const std::vector<Outcome>& outcomes);
  // Takes the cells in [first, last) off the trail: nothing will read them again.
  void release(Mark since, Cell first, Cell last);

  // Starts an evaluation that does not belong to the current path, such as that of an imported name.
  struct Detour {
    Mark mark;
    Cell first_new;
  };
  Detour leave_path();
  // Undoes its writes to cells that were there before, and makes those to its own cells last.
  void return_to_path(const Detour& detour);

  // While a `try` body runs, every write is also logged here: an exception may leave any of them behind.
  std::vector<Write>* log = nullptr;

 private:
  struct FieldName {
    uint32_t owner;
    std::string_view name;
    bool operator==(const FieldName&) const = default;
    struct Hash {
      size_t operator()(const FieldName& key) const noexcept {
        return size_t{key.owner} << 32 | NameSet::hash(key.name);
      }
    };
  };

  bool has_fields(uint32_t owner) const { return owner < last_fields_.size() && last_fields_[owner] != 0; }
  ValueRef possible_options(ValueRef value);
  void truncate_path(size_t size);
  void swap_paths();

  Values& values_;
  std::vector<ValueRef> cells_{nullptr};
  std::vector<uint32_t> owners_;
  std::vector<uint32_t> stamps_{0};
  uint32_t stamp_ = 0;
  std::vector<Write> trail_;  // with the value before
  std::vector<Literal> path_;
  std::vector<int8_t> truth_;
  // Those two for each path that a detour has left, and behind them empty ones for use again.
  std::vector<std::pair<std::vector<Literal>, std::vector<int8_t>>> other_paths_;
  size_t detours_ = 0;
  std::vector<Field> fields_{1};
  std::vector<uint32_t> last_fields_;  // for each value id, a place in `fields_`
  FlatMap<FieldName, Cell, FieldName::Hash> named_;
};

}  // namespace castlint
