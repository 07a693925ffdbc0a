#pragma once

#include <functional>
#include <set>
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
      : project_(project), notes_(notes), scope_(scope) {}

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

  const Module& module(uint32_t index) const { return *project_.modules()[index]; }
  const UnitSketch& sketch(uint32_t index, uint32_t unit) { return notes_[index].sketch_of(module(index), unit); }
  void add_root(uint32_t index, uint32_t unit);
  void add_hot(const Hot& hot);
  void heat(uint32_t index, uint32_t unit, bool only_carries = false);
  // A statement keeps whatever it is given.
  void keep(uint32_t index, const WordUse& use);
  void heat_class(uint32_t index, const UnitSketch& member, bool starts_group);
  // A class and all that derive from it, by name.
  const std::vector<uint32_t>& family(uint32_t name);
  void follow_hot_names();
  std::vector<Hit> hits_in(uint32_t index, const std::vector<Hot>& wave, std::vector<Hot>& renamed);
  bool lies_behind(const Module& source, uint32_t target) const;
  uint32_t visible_owners(uint32_t index, const Hot& hot) const;

  const Project& project_;
  std::vector<Notes>& notes_;
  const std::vector<bool>& scope_;
  std::set<RootRef> roots_;
  std::vector<RootRef> waiting_;
  std::set<Hot> hot_;
  std::vector<Hot> unfollowed_;
  std::map<uint32_t, std::vector<uint32_t>> families_;
};

}  // namespace castlint
