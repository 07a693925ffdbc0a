#pragma once

#include <bitset>
#include <functional>
#include <set>

#include "search/mention_index.h"
#include "search/notes.h"

namespace castlint {

struct RootRef {
  uint32_t module;
  RootId root;
  auto operator<=>(const RootRef&) const = default;
};

// Finds the roots that can lead to a finding. It starts from the seeds; when a root turns out warm, the names that it
// defines become hot, and whatever uses a hot name is a root in the next wave.
class Spread {
 public:
  // Evaluates these roots, and leaves their results in the notes.
  using Evaluate = std::function<void(const std::vector<RootRef>&)>;

  // `scope` says which modules take part. All of those have been surveyed.
  Spread(const Project& project, std::vector<Notes>& notes, const std::vector<bool>& scope)
      : project_(project), notes_(notes), scope_(scope), index_(project, scope) {}

  std::set<RootRef> run(const Evaluate& evaluate);

 private:
  struct Hot {
    uint32_t name;
    uint32_t module;   // that defines it
    uint32_t owner;    // the class that it is a member of, or 0
    uint32_t ways;     // the uses that make a root
    uint32_t carried;  // the uses that hand it on to what their unit defines
    bool only_on_self = false;
    auto operator<=>(const Hot&) const = default;
  };
  struct Hit {
    WordUse use;
    const Hot* hot;
  };
  // A class and all that derive from it, by name.
  struct Family {
    std::vector<uint32_t> names;
    std::bitset<65536> slots{};                  // of the names
    std::vector<std::optional<bool>> mentioned;  // by module, unless it is small

    bool is_mentioned(uint32_t index, const Digest& digest);
    bool small() const { return names.size() <= 8; }
    bool has(uint32_t name) const { return slots[name % slots.size()] && std::ranges::binary_search(names, name); }
  };

  const Module& module(uint32_t index) const { return *project_.modules()[index]; }
  const UnitSketch& sketch(uint32_t index, uint32_t unit) { return notes_[index].sketch_of(module(index), unit); }
  void add_root(uint32_t index, uint32_t unit);
  void add_hot(const Hot& hot);
  void heat(uint32_t index, uint32_t unit, bool only_carries = false);
  // A statement keeps whatever it is given.
  void keep(uint32_t index, const WordUse& use);
  void heat_class(uint32_t index, const UnitSketch& member, bool starts_group);
  const Family& family(uint32_t name);
  std::vector<std::vector<const Hot*>> mentions_of(const std::vector<Hot>& wave);
  void follow_hot_names();
  std::vector<Hit> hits_in(uint32_t index, std::span<const Hot* const> mentioned, std::vector<Hot>& renamed);

  const Project& project_;
  std::vector<Notes>& notes_;
  const std::vector<bool>& scope_;
  MentionIndex index_;
  std::set<RootRef> roots_;
  std::vector<RootRef> waiting_;
  std::set<Hot> hot_;
  std::set<std::tuple<uint32_t, uint32_t, bool>> hot_classes_;  // the arguments that `heat_class` has had
  std::vector<Hot> unfollowed_;
  std::map<uint32_t, Family> families_;
};

}  // namespace castlint
