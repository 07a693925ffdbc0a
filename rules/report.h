#pragma once

#include <memory>
#include <optional>

#include "analyzer/infer/analysis.h"
#include "rules/finding.h"

namespace castlint {

// A variable whose definition must change together with all of its uses.
struct Group {
  uint32_t definition = 0;
  std::vector<uint32_t> uses{};
  std::vector<Edit> edits{};
  std::vector<std::string> claims{};
  bool optional = false;  // the uses can also be rewritten one by one, leaving the definition
};

// A fix as a rule suggests it, before the other visits of the site and the other uses of its variables have had a say.
struct Proposal {
  struct Membership {
    std::shared_ptr<const Group> group;
    uint32_t use;
  };

  Rewrite rewrite;
  bool safe = false;
  std::vector<Membership> memberships{};
};

// What one rule says about one event.
struct Report {
  Finding finding;
  const Module* module = nullptr;
  bool general = false;
  std::optional<Proposal> proposal{};
  std::optional<bool> reads_size{};  // of a constructor: visits that disagree on it rule a fix out
  bool veto = false;                 // this visit shows that no one rewrite suits every caller

  Report& note(Site site, std::string message);
  Report& note(const Origin* origin, std::string message);
  Report& help(std::string text);
  Report& propose(std::optional<Proposal> suggestion);
};

// What a rule may ask, and where it reports.
class Context {
 public:
  Context(const World& world, const Values& values, const Rule& rule, const Event& event, std::vector<Report>& reports)
      : world_(world), values_(values), rule_(rule), event_(event), reports_(reports) {}

  const World& world() const { return world_; }
  const Versions& versions() const { return world_.settings.versions; }
  // Whether the root does this with any option of `value`.
  bool used(ValueRef value, Use use) const;
  bool used(uint32_t id, Use use) const { return id != 0 && values_.used(id, use); }

  Report& report(Site site, std::string message);

 private:
  const World& world_;
  const Values& values_;
  const Rule& rule_;
  const Event& event_;
  std::vector<Report>& reports_;
};

// The first option of `value` that satisfies `test` under conditions that were all kept.
template <typename Test>
ValueRef witness(ValueRef value, const Test& test) {
  for (size_t i = 0; value != nullptr && i < value->options().size(); ++i) {
    if (!value->guard(i).dropped() && test(*value->options()[i])) return value->options()[i];
  }
  return nullptr;
}

// Source text, shortened to suit a message.
std::string quoted(Site site);

}  // namespace castlint
