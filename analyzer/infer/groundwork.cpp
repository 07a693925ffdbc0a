#include "analyzer/infer/groundwork.h"

#include "analyzer/infer/limits.h"

namespace castlint {
namespace {

bool is_large(const Body& body) {
  const std::span<const Body::Entry> constructors = body.binders(NameSet::hash("__init__"));
  return body.units().size() >= limits::kLargeClassMembers && !constructors.empty() &&
         body.units()[constructors.back().position]->stores.hashes().size() >= limits::kLargeClassStores;
}

}  // namespace

const Evaluator* Groundwork::for_root(const World& world, const Unit& root, Scenario scenario, CapCounts& caps) {
  if (root.parent < 0 || root.kind != UnitKind::Function || root.name == "__init__") return nullptr;
  const Unit& cls = world.module.units()[root.parent];
  if (!is_large(world.module.body(&cls))) return nullptr;
  std::unique_lock lock(mutex_);
  Prepared& prepared = classes_[{&cls, scenario.gpus, scenario.largest}];
  lock.unlock();
  std::call_once(prepared.once, [&] {
    Footprint footprint;
    prepared.evaluator.emplace(world, scenario, prepared, prepared.caps).prepare_class(world.module, cls);
    prepared.read = footprint.take();
  });
  Footprint::include(prepared.read);
  caps += prepared.caps;
  return &*prepared.evaluator;
}

}  // namespace castlint
