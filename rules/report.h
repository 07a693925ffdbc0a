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
  bool was_safe = false;  // before `--unsafe-fixes` made it shorter
};

// What a report has seen of the callers of its place.
enum class Standing : uint8_t { Alone, Called, Witnessed };

// What one rule says about one event.
struct Report {
  Finding finding;
  const Module* module = nullptr;  // null outside Python
  bool general = false;
  std::optional<Proposal> proposal{};
  std::optional<bool> reads_size{};         // of a constructor: visits that disagree on it rule a fix out
  Certainty certainty = Certainty::Proved;  // of the facts that it rests on, beside its event
  std::vector<uint32_t> assumed_half{};     // the origins of the parameters whose half precision it rests on
  Standing standing = Standing::Alone;
  std::optional<Standing> withdraws{};  // it is no finding: it shows that those of this standing or less do no harm
  bool veto = false;                    // this visit shows that no one rewrite suits every caller

  Report& note(Location place, std::string message);
  Report& note(Site site, std::string message);
  Report& note(const Origin* origin, std::string message);
  Report& help(std::string text);
  Report& propose(std::optional<Proposal> suggestion);
  // For a fix that is plain edits.
  Report& fix(std::shared_ptr<Fix> edits);
  Report& as_warning();
  Report& only_on(OnlyOn machine) { return finding.only_on = machine, *this; }
  Report& rests_on(Certainty fact) { return certainty = weakest(certainty, fact), *this; }
};

// Where a rule reports, and what it may ask in any language.
class Reporter {
 public:
  Reporter(const Versions& versions, const ConfigFiles& configs, std::vector<Report>& reports)
      : versions_(versions), configs_(configs), reports_(reports) {}

  // What is reported from now on is this rule's.
  void speak_for(const Rule& rule) { rule_ = &rule; }

  const Versions& versions() const { return versions_; }
  const ConfigFiles& configs() const { return configs_; }
  Report& report(Location place, std::string message);

 private:
  const Rule* rule_ = nullptr;
  const Versions& versions_;
  const ConfigFiles& configs_;
  std::vector<Report>& reports_;
};

// The same for an event of Python code, with the root that it happened in.
class Context : public Reporter {
 public:
  Context(const World& world, const Trace& trace, const Event& event, std::vector<Report>& reports)
      : Reporter(world.settings.versions, world.configs, reports), world_(world), trace_(trace), event_(event) {}

  const World& world() const { return world_; }
  const Machine& machine() const { return trace_.machine; }
  const Scenario& scenario() const { return trace_.scenario; }
  std::span<const Event* const> events() const { return trace_.events; }
  std::span<const Step> steps() const { return trace_.steps; }
  // Whether the root does this with any option of `value`.
  bool used(ValueRef value, Use use) const;
  bool used(uint32_t id, Use use) const { return id != 0 && trace_.values.used(id, use); }
  using Reporter::report;
  Report& report(Site site, std::string message);

 private:
  const World& world_;
  const Trace& trace_;
  const Event& event_;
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
