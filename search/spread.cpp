#include "search/spread.h"

#include <utility>
#include "analyzer/infer/limits.h"
#include "analyzer/infer/models/models.h"
#include "analyzer/source/parallel.h"
#include "analyzer/source/text.h"
#include "search/warmth.h"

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
  add_hot({member.owner, index, 0, kCalled, 0});
  // An inherited method may use this member, or this one may use what a subclass overrides.
  const bool few = project_.classes_mentioning(member.owner).size() <= kMostSubclasses &&
                   family(member.owner).size() <= 4 * kMostSubclasses;
  const auto add_class = [&](uint32_t holder, const Digest::ClassHeader& header) {
    const NameSet& words = module(holder).digest().mentions;
    const bool all = starts_group && (words.has("distributed") || words.has("world_size"));
    for (uint32_t unit = header.unit; scope_[holder] && (all || few) && unit < (all ? header.end : header.unit + 1);
         ++unit)
      add_root(holder, unit);
  };
  for (const Digest::ClassHeader& header : module(index).digest().classes) {
    if (header.name == member.owner) add_class(index, header);
  }
  if (!starts_group && !few) return;
  for (const uint32_t name : family(member.owner)) {
    for (const UnitRef& subclass : project_.classes_mentioning(name)) add_class(subclass.module, *subclass.header);
  }
}

const std::vector<uint32_t>& Spread::family(uint32_t name) {
  const auto [entry, fresh] = families_.try_emplace(name);
  if (!fresh) return entry->second;
  std::set<uint32_t> seen{name};
  for (std::vector<uint32_t> pending{name}; !pending.empty();) {
    const std::span<const UnitRef> subclasses = project_.classes_mentioning(pending.back());
    pending.pop_back();
    for (const UnitRef& subclass : subclasses) {
      if (seen.insert(subclass.header->name).second) pending.push_back(subclass.header->name);
    }
  }
  return entry->second = {seen.begin(), seen.end()};
}

// Whether `source` may pass on what `target` defines: it is a package above that, or imports it in two steps at most.
bool Spread::lies_behind(const Module& source, uint32_t target) const {
  const Module* wanted = &module(target);
  const std::string_view path = source.path();
  if (path.ends_with("/__init__.py") && wanted->path().starts_with(path.substr(0, path.rfind('/') + 1))) return true;
  return std::ranges::any_of(project_.imports_of(source), [&](const Module* next) {
    return next == wanted || std::ranges::count(project_.imports_of(*next), wanted) > 0;
  });
}

// Where in this module a use of the word can mean the hot thing.
uint32_t Spread::visible_owners(uint32_t index, const Hot& hot) const {
  const Digest& digest = module(index).digest();
  if (hot.owner != 0) {
    const std::vector<uint32_t>& classes = families_.at(hot.owner);
    const bool named =
        index == hot.module ||
        (classes.size() < 8 ? std::ranges::any_of(classes, [&](uint32_t name) { return digest.mentions.has(name); })
                            : std::ranges::any_of(digest.mentions.hashes(), [&](uint32_t name) {
                                return std::ranges::binary_search(classes, name);
                              }));
    return !named             ? 0
           : hot.only_on_self ? kOnSelf
                              : kOnSelf | kOnGlobal | kOnOther | (index == hot.module ? kBare : Usage{});
  }
  if (index == hot.module) return kBare | kOnGlobal;
  const auto names_it = [&](const Project::Resolved& import) { return import.name == hot.name; };
  const auto starred_in = [&](const Module& user) {
    return user.digest().has_star_import &&
           project_.answer({Footprint::Question::StarSource, project_.index_of(user), hot.name, 0}) != 0;
  };
  const auto offers_it = [&](const Module* source) {
    return source == &module(hot.module) ||
           (source != nullptr &&
            (std::ranges::any_of(project_.resolved_imports(*source), names_it) || starred_in(*source)) &&
            lies_behind(*source, hot.module));
  };
  if (starred_in(module(index))) return kBare | kOnGlobal;
  // As an attribute it is reached through a module that offers it, or through a package above its own.
  const std::string_view path = module(hot.module).path();
  const std::string_view stem = path.substr(0, path.ends_with("/__init__.py") ? path.rfind('/') : path.rfind('.'));
  const std::string_view own_name = stem.substr(stem.rfind('/') + 1);
  uint32_t owners = 0;
  const std::vector<Project::Resolved>& imports = project_.resolved_imports(module(index));
  for (size_t at = 0; at < imports.size(); ++at) {
    const auto [package, whole, name] = imports[at];
    if (package == nullptr || (name != hot.name && whole == nullptr)) continue;
    // The evaluator has its own model of some libraries, even inside their source.
    if (models::library(digest.imports[at].module) == models::Library::Always) continue;
    if (name == hot.name && offers_it(package->module)) return kBare | kOnGlobal;
    if (whole != nullptr &&
        (offers_it(whole->module) || (stem.starts_with(whole->path) && digest.mentions.has(own_name))))
      owners = kOnGlobal;
  }
  return owners;
}

std::vector<Spread::Hit> Spread::hits_in(uint32_t index, const std::vector<Hot>& wave, std::vector<Hot>& renamed) {
  std::vector<Hit> hits;
  for (const Hot& hot : wave) {
    if (hot.ways == kTested && std::ranges::count(notes_[index].survey.tested, hot.name) == 0) continue;
    const uint32_t owners = visible_owners(index, hot);
    if (owners == 0) continue;
    for (const ImportedName& import : module(index).digest().imports) {
      if (hot.owner == 0 && !import.alias.empty() && import.alias != import.name &&
          NameSet::hash(import.name) == hot.name)
        renamed.push_back({NameSet::hash(import.alias), index, 0, hot.ways, hot.carried});
    }
    for (const WordUse& use : notes_[index].uses_in(module(index), hot.name)) {
      const auto [unit, usage, kept_in] = use;
      if ((usage & hot.ways) == 0 || (usage & owners) == 0) continue;
      const uint32_t owner = sketch(index, unit).owner;
      if (hot.owner == 0 || (usage & (kOnSelf | kBare)) == 0 ||
          std::ranges::binary_search(families_.at(hot.owner), owner))
        hits.push_back({use, &hot});
    }
  }
  return hits;
}

void Spread::follow_hot_names() {
  std::vector<Hot> wave = std::exchange(unfollowed_, {});
  std::ranges::sort(wave);
  constexpr uint32_t kSlots = 1 << 17;
  std::vector<bool> slots(kSlots);
  for (const Hot& hot : wave) {
    slots[hot.name % kSlots] = true;
    if (hot.owner != 0) family(hot.owner);
  }
  struct Found {
    std::vector<Hot> mentioned;
    std::vector<Hit> hits;
    std::vector<Hot> renamed;
  };
  std::vector<Found> found(scope_.size());
  parallel_for(scope_.size(), default_thread_count(), [&](size_t index) {
    if (!scope_[index]) return;
    Found& own = found[index];
    for (const uint32_t name : module(index).digest().mentions.hashes()) {
      if (slots[name % kSlots])
        std::ranges::copy(std::ranges::equal_range(wave, name, {}, &Hot::name), std::back_inserter(own.mentioned));
    }
    own.hits = hits_in(index, own.mentioned, own.renamed);
  });
  for (uint32_t index = 0; index < found.size(); ++index) {
    for (const Hot& hot : found[index].renamed) add_hot(hot);
    for (const auto [use, hot] : found[index].hits) {
      const uint32_t unit = use.unit;
      if ((use.usage & kBase) == 0) add_root(index, unit);
      if ((use.usage & (kCalled | kPassed)) != 0) keep(index, use);
      if ((use.usage & hot->carried) != 0) heat(index, unit, true);
    }
  }
}

}  // namespace castlint
