#include "search/spread.h"

#include <utility>

#include "analyzer/infer/limits.h"
#include "base/parallel.h"
#include "base/text.h"
#include "search/visibility.h"

namespace castlint {
namespace {

constexpr uint32_t kValueWays = kCalled | kPassed | kTested | kBase;
// Of a base with more subclasses than this, the evaluator does not run the methods in each.
constexpr size_t kMostSubclasses = 12;

// On anything but `self`, these most likely belong to a tensor or to a built-in type.
bool is_common_member(uint32_t name) {
  static const std::set<uint32_t> common = [] {
    std::set<uint32_t> names;
    for (const std::string_view word : words("to half float double cuda cpu type dtype device data shape weight bias "
                                             "grad size view get update append pop items keys values format"))
      names.insert(NameSet::hash(word));
    return names;
  }();
  return common.contains(name);
}

}  // namespace

std::set<RootRef> Spread::run(const Evaluate& evaluate) {
  for (uint32_t index = 0; index < scope_.size(); ++index) {
    if (!scope_[index]) continue;
    const Survey& survey = notes_[index].survey;
    for (const WordUse& seed : survey.seeds) {
      add_root(index, seed.unit);
      keep(index, seed);
    }
    for (const uint32_t name : survey.aliases) add_hot({name, index, 0, kValueWays, kPassed});
    for (const uint32_t name : survey.false_classes) add_hot({name, index, 0, kTested, 0});
  }
  while (!waiting_.empty() || !unfollowed_.empty()) {
    while (!unfollowed_.empty()) follow_hot_names();
    const std::vector<RootRef> wave = std::exchange(waiting_, {});
    evaluate(wave);
    for (const auto [index, root] : wave) {
      const Warmth& warmth = notes_[index].roots.at(root).warmth;
      if (root == kBodyRoot || (!warmth.warm && warmth.stores.empty())) continue;
      const UnitSketch& own = sketch(index, root);
      if (warmth.warm && own.kind != UnitKind::Class) heat(index, root);
      if (own.owner == 0) continue;
      for (const uint32_t name : warmth.stores)
        add_hot({name, index, own.owner, kValueWays, 0, is_common_member(name)});
      heat_class(index, own, warmth.starts_group);
    }
  }
  return std::move(roots_);
}

void Spread::add_root(uint32_t index, uint32_t unit) {
  const RootRef root{index, sketch(index, unit).root};
  if (roots_.insert(root).second) waiting_.push_back(root);
}

void Spread::add_hot(const Hot& hot) {
  if (hot_.insert(hot).second) unfollowed_.push_back(hot);
}

void Spread::heat(uint32_t index, uint32_t unit, bool only_carries) {
  const UnitSketch& own = sketch(index, unit);
  if (own.kind == UnitKind::Statement) return;
  for (const uint32_t name : own.stores) {
    if (own.owner != 0 && only_carries) add_hot({name, index, own.owner, kCalled, 0, true});
  }
  if (own.constructs) return;
  if (own.entry_point && own.owner != 0) {
    // Whoever holds an instance can run it without naming it.
    if (!only_carries) add_hot({own.owner, index, 0, kAnyWay, kCalled | kPassed | kBase});
    return;
  }
  const uint32_t carried = own.kind == UnitKind::Class ? kValueWays & ~kTested : uint32_t{kPassed};
  add_hot({own.name, index, own.owner, kValueWays, carried, own.owner != 0 && is_common_member(own.name)});
  // An annotation with a base class stands for its few subclasses too.
  for (const Digest::ClassHeader& header : module(index).digest().classes) {
    for (const uint32_t base : header.name == own.owner ? header.mentions.hashes() : std::span<const uint32_t>()) {
      if (base != own.owner && project_.classes_mentioning(base).size() <= limits::kSubclasses)
        add_hot({own.name, index, base, kValueWays, 0, is_common_member(own.name)});
    }
  }
}

void Spread::keep(uint32_t index, const WordUse& use) {
  const uint32_t owner = sketch(index, use.unit).owner;
  if (use.kept_in != 0)
    add_hot({use.kept_in, index, owner, kValueWays, 0, owner != 0 && is_common_member(use.kept_in)});
}

void Spread::heat_class(uint32_t index, const UnitSketch& member, bool starts_group) {
  if (!hot_classes_.emplace(index, member.owner, starts_group).second) return;
  add_hot({member.owner, index, 0, kCalled, 0});
  // An inherited method may use this member, or this one may use what a subclass overrides.
  const bool few = project_.classes_mentioning(member.owner).size() <= kMostSubclasses &&
                   family(member.owner).names.size() <= 4 * kMostSubclasses;
  const auto add_class = [&](uint32_t holder, const Digest::ClassHeader& header) {
    const NameTable& words = module(holder).digest().mentions;
    const bool all = starts_group && (words.has("distributed") || words.has("world_size"));
    for (uint32_t unit = header.unit; scope_[holder] && (all || few) && unit < (all ? header.end : header.unit + 1);
         ++unit)
      add_root(holder, unit);
  };
  for (const Digest::ClassHeader& header : module(index).digest().classes) {
    if (header.name == member.owner) add_class(index, header);
  }
  if (!starts_group && !few) return;
  for (const uint32_t name : family(member.owner).names) {
    for (const UnitRef& subclass : project_.classes_mentioning(name)) add_class(subclass.module, *subclass.header);
  }
}

const Spread::Family& Spread::family(uint32_t name) {
  const auto [entry, fresh] = families_.try_emplace(name);
  if (!fresh) return entry->second;
  Family& made = entry->second;
  FlatMap<uint32_t, bool> seen;
  seen.try_emplace(name);
  made.names = {name};
  for (size_t next = 0; next < made.names.size(); ++next) {
    for (const UnitRef& subclass : project_.classes_mentioning(made.names[next])) {
      if (seen.try_emplace(subclass.header->name).second) made.names.push_back(subclass.header->name);
    }
  }
  std::ranges::sort(made.names);
  if (!made.small()) made.mentioned.resize(scope_.size());
  for (const uint32_t member : made.names) made.slots.set(member % made.slots.size());
  return made;
}

bool Spread::Family::is_mentioned(uint32_t index, const Digest& digest) {
  const auto member = [&](uint32_t name) { return has(name); };
  // A module's own classes are few, and the likeliest of its words.
  if (!mentioned[index])
    mentioned[index] = std::ranges::any_of(digest.classes, member, &Digest::ClassHeader::name) ||
                       std::ranges::any_of(digest.mentions.hashes(), member);
  return *mentioned[index];
}

// `mentioned` is sorted.
std::vector<Spread::Hit> Spread::hits_in(uint32_t index, std::span<const Hot* const> mentioned,
                                         std::vector<Hot>& renamed) {
  std::vector<Hit> hits;
  std::optional<Visibility> visibility;
  uint32_t last_name = 0;
  for (const Hot* hot : mentioned) {
    if (std::exchange(last_name, hot->name) != hot->name) visibility.reset();
    if (hot->ways == kTested && std::ranges::count(notes_[index].survey.tested, hot->name) == 0) continue;
    uint32_t owners =
        hot->only_on_self ? kOnSelf : kOnSelf | kOnGlobal | kOnOther | (index == hot->module ? kBare : Usage{});
    if (hot->owner == 0) {
      if (!visibility) visibility.emplace(project_, module(index), hot->name);
      if (owners = visibility->owners(module(hot->module)); owners == 0) continue;
      for (const uint32_t alias : visibility->aliases()) renamed.push_back({alias, index, 0, hot->ways, hot->carried});
    } else if (Family& classes = families_.at(hot->owner);
               !classes.small() && !classes.is_mentioned(index, module(index).digest())) {
      continue;
    }
    for (const WordUse& use : notes_[index].uses_in(module(index), hot->name)) {
      if ((use.usage & hot->ways) == 0 || (use.usage & owners) == 0) continue;
      const uint32_t owner = sketch(index, use.unit).owner;
      if (hot->owner == 0 || (use.usage & (kOnSelf | kBare)) == 0 || families_.at(hot->owner).has(owner))
        hits.push_back({use, hot});
    }
  }
  return hits;
}

// For each module, the hot things whose names it mentions. A member counts only beside a class that may have it.
std::vector<std::vector<const Spread::Hot*>> Spread::mentions_of(const std::vector<Hot>& wave) {
  const auto clues = [&](const Hot& hot) {
    const bool by_class = hot.owner != 0 && family(hot.owner).small();
    return by_class ? std::span<const uint32_t>(family(hot.owner).names) : std::span(&hot.name, 1);
  };
  std::vector<uint32_t> names;
  for (const Hot& hot : wave) std::ranges::copy(clues(hot), std::back_inserter(names));
  index_.prepare(names);
  std::vector<std::vector<const Hot*>> mentioned(scope_.size());
  for (const Hot& hot : wave) {
    for (const uint32_t clue : clues(hot)) {
      for (const uint32_t index : index_.modules_with(clue)) {
        if (!mentioned[index].empty() && mentioned[index].back() == &hot) continue;
        if (clue == hot.name || module(index).digest().mentions.has(hot.name)) mentioned[index].push_back(&hot);
      }
    }
  }
  return mentioned;
}

void Spread::follow_hot_names() {
  std::vector<Hot> wave = std::exchange(unfollowed_, {});
  std::ranges::sort(wave);
  const std::vector<std::vector<const Hot*>> mentioned = mentions_of(wave);
  struct Found {
    uint32_t index;
    std::vector<Hit> hits{};
    std::vector<Hot> renamed{};
  };
  std::vector<Found> found;
  for (uint32_t index = 0; index < mentioned.size(); ++index) {
    if (!mentioned[index].empty()) found.push_back({index});
  }
  parallel_for(found.size(), default_thread_count(), [&](size_t at) {
    Found& own = found[at];
    own.hits = hits_in(own.index, mentioned[own.index], own.renamed);
  });
  for (const auto& [index, hits, renamed] : found) {
    for (const Hot& hot : renamed) add_hot(hot);
    for (const auto [use, hot] : hits) {
      const uint32_t unit = use.unit;
      if ((use.usage & kBase) == 0) add_root(index, unit);
      if ((use.usage & (kCalled | kPassed)) != 0) keep(index, use);
      if ((use.usage & hot->carried) != 0) heat(index, unit, true);
    }
  }
}

}  // namespace castlint
