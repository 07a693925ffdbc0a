// Datasets, loaders and collation.

#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {
namespace {

constexpr std::string_view kMovedTo = "<moved to>";

ValueRef sample_of(Interpreter& ev, ValueRef dataset, Site site, int depth = 0) {
  Values& values = ev.values();
  return ev.each(dataset, [&](ValueRef option) -> ValueRef {
    if (!option->is(Kind::Instance))
      return option->is(Kind::Dict) ? values.unknown() : ev.or_unknown(ev.element(option));
    if (ValueRef getter = ev.method(option, "__getitem__"))
      return ev.call_indirectly(site, getter, {values.make(Kind::Int)});
    if (ValueRef walker = ev.method(option, "__iter__"))
      return ev.or_unknown(ev.element(ev.call_indirectly(site, walker, {})));
    ValueRef source = kept(ev, option, kSource);
    switch (row_of(*option).behaviour) {
      case Behaviour::TensorDataset: return ev.or_unknown(source);
      case Behaviour::PartOfDataset:
        return source != nullptr && depth < 4 ? sample_of(ev, source, site, depth + 1) : values.unknown();
      case Behaviour::ImageDataset: return option->cls == nullptr ? image_sample(ev, option, site) : values.unknown();
      default: return values.unknown();
    }
  });
}

// Workers that are forked cannot use CUDA, and only the CPU's memory can be pinned.
void check_batch(Interpreter& ev, ValueRef loader, ValueRef batch) {
  const auto is_set = [&](std::string_view name) {
    return kept(ev, loader, name) != nullptr && ev.truth(kept(ev, loader, name)) == true;
  };
  const Site site = loader->origin->site;
  const bool forked = is_set("num_workers") && kept(ev, loader, "multiprocessing_context") == nullptr &&
                      ev.store().read(ev.process(), kSpawned) == nullptr &&
                      !site.module->mentions("set_start_method") && !ev.world().module.mentions("set_start_method") &&
                      !ev.world().module.mentions("spawn");
  if (!forked && !is_set("pin_memory")) return;
  for_each_tensor(ev, batch, [&](ValueRef tensor, Certainty certainty) {
    if (tensor->facts.device == DeviceKind::Cuda)
      refuse(ev, site, forked ? "a forked worker" : "pinning", Refusal::NotOnHost, tensor, nullptr, certainty);
  });
}

ValueRef batch_of(Interpreter& ev, ValueRef loader, Site site) {
  Values& values = ev.values();
  const Origin* here = values.origin(site, nullptr, nullptr);
  // A loader that other code has had, or whose arguments are not seen, may collate in any way.
  ValueRef dataset = kept(ev, loader, "dataset");
  if (dataset == nullptr || kept(ev, loader, "**") != nullptr)
    return values.make({.loaded = kept(ev, loader, kMovedTo) == nullptr});
  ValueRef sample = sample_of(ev, dataset, site);
  ValueRef size = ev.store().read(loader->id, "batch_size");
  const bool batched =
      size == nullptr || size->find(Kind::None) == nullptr || kept(ev, loader, "batch_sampler") != nullptr;
  ValueRef function = kept(ev, loader, "collate_fn");
  ValueRef batch =
      !batched ? values.unknown() : ev.each(function != nullptr ? function : values.none(), [&](ValueRef option) {
        if (option->is(Kind::None)) return collate(ev, sample, here);
        return ev.call_indirectly(site, option, {ev.container(Kind::List, values.sequence(Kind::Tuple, sample))});
      });
  // Of the datasets that a table offers, a program is seldom meant for all.
  if (dataset->options().size() > 2 && batch->is(Kind::Union)) {
    batch = map_tensors(ev, batch, [&](ValueRef tensor) {
      return values.edit(tensor, [](Value& part) { part.facts.dtype = Dtype::Unknown; });
    });
  }
  check_batch(ev, loader, batch);
  if (ValueRef device = kept(ev, loader, kMovedTo)) return convert(ev, batch, device, nullptr, here);
  // A batch that is never moved is mended where it is taken.
  batch = map_tensors(ev, batch, [&](ValueRef tensor) {
    return values.edit(tensor, [&](Value& part) {
      part.loaded = part.facts.device != DeviceKind::Cuda;
      if (part.facts.device == DeviceKind::Cpu) part.facts.device_origin = here;
    });
  });
  return values.edit(batch, [](Value& option) { option.loaded = option.loaded || option.is(Kind::Unknown); });
}

}  // namespace

ValueRef unseen_batch(Interpreter& ev, const Origin* here) {
  return ev.values().make({.loaded = true,
                           .facts = {.device = DeviceKind::Cpu,
                                     .rank = Rank::at_least(2),
                                     .rank_certainty = Certainty::Evidence,
                                     .device_origin = here}});
}

ValueRef collate(Interpreter& ev, ValueRef sample, const Origin* here, int depth) {
  Values& values = ev.values();
  return ev.each(sample, [&](ValueRef one) -> ValueRef {
    Facts facts{.device = DeviceKind::Cpu, .rank = Rank::of(1), .device_origin = here};
    const Origin* origin = here;
    ValueRef held = ev.content(one);
    switch (one->kind) {
      case Kind::Bool: facts.dtype = Dtype::Bool; break;
      case Kind::Int: facts.dtype = Dtype::Int64; break;
      case Kind::Float: facts.dtype = Dtype::Float64, facts.source = DtypeSource::Default; break;
      case Kind::Number: break;
      case Kind::Tensor:
      case Kind::Array:
        facts = one->facts;
        facts.rank = facts.rank.plus(1);
        facts.role = Role::Plain;
        facts.fresh = facts.maybe_module = false;
        facts.storage = 0;
        origin = one->origin;
        if (facts.device_origin == nullptr) facts.device = DeviceKind::Cpu, facts.device_origin = here;
        break;
      case Kind::Tuple:
      case Kind::List:
      case Kind::Dict: {
        if (depth > 3) return values.unknown();
        ValueRef parts = values.edit(held, [&](Value& copy) {
          size_t at = 0;
          copy.id = 0;
          copy.items = values.arena().map(held->items, [&](ValueRef item) {
            return one->is(Kind::Dict) && at++ % 2 == 0 ? item : collate(ev, item, here, depth + 1);
          });
          if (held->inner != nullptr) copy.inner = collate(ev, held->inner, here, depth + 1);
        });
        return ev.container(one->is(Kind::Dict) ? Kind::Dict : Kind::List, parts, here);
      }
      case Kind::Unknown:
        if (one->facts.device_origin != nullptr && one->facts.device != DeviceKind::Cpu)
          return values.make({.facts = one->facts});
        return unseen_batch(ev, here);
      default: return values.unknown();
    }
    // The program chose what is in its dataset, though another could be given.
    return values.make({.kind = Kind::Tensor,
                        .certainty = weakest(one->certainty, Certainty::Evidence),
                        .facts = facts,
                        .origin = origin});
  });
}

ValueRef make_loader(Interpreter& ev, const Call& call) {
  ValueRef loader = library_object(ev, call);
  const std::vector<std::string_view> parameters =
      words("dataset batch_size shuffle sampler batch_sampler num_workers collate_fn pin_memory");
  for (size_t position = 0; position < parameters.size(); ++position) {
    if (ValueRef given = call.arguments.value(position, parameters[position]))
      ev.store().field(loader->id, parameters[position], given);
  }
  keep(ev, loader, "multiprocessing_context", call.arguments.value("multiprocessing_context"));
  if (call.arguments.spread() && call.arguments.named("collate_fn") == nullptr)
    keep(ev, loader, "**", ev.values().unknown());
  return loader;
}

ValueRef moving_loader(Interpreter& ev, ValueRef loader, ValueRef device) {
  ValueRef moving = copy_of(ev, loader, false);
  ev.store().initialise(ev.store().field(moving->id, kMovedTo), device);
  return moving;
}

ValueRef make_dataset(Interpreter& ev, const Call& call, LibraryRow row) {
  Values& values = ev.values();
  ValueRef dataset = library_object(ev, call);
  if (call.arguments.spread()) return nullptr;
  if (row.behaviour == Behaviour::TensorDataset) {
    std::vector<ValueRef> sample;
    for (const Argument& given : call.arguments) {
      mark_written(ev, given.value);
      sample.push_back(ev.subscript(given.value, values.make(Kind::Int), call.site()));
    }
    keep(ev, dataset, kSource, values.tuple(sample));
    return dataset;
  }
  ValueRef whole = call.arguments.value(0, row.detail == "joined" ? "datasets" : "dataset");
  if (whole == nullptr) return nullptr;
  keep(ev, dataset, kSource, row.detail == "joined" ? ev.element(whole) : whole);
  return row.detail == "many" ? ev.container(Kind::List, values.sequence(Kind::Tuple, dataset)) : dataset;
}

ValueRef iterated(Interpreter& ev, ValueRef iterable, Site site) {
  if (iterable->find(Kind::Instance) == nullptr) return iterable;
  return ev.each(iterable, [&](ValueRef option) {
    if (!option->is(Kind::Instance) || ev.content(option) != option) return option;
    if (is_part_of_image_model(*option)) return ev.values().sequence(Kind::Iterator, option);
    if (ValueRef walker = ev.method(option, "__iter__")) {
      ValueRef iterator = ev.call_indirectly(site, walker, {});
      return iterator->all(Kind::Iterator) ? iterator : ev.values().unknown();
    }
    const bool loader =
        option->cls == nullptr && option->origin != nullptr && row_of(*option).behaviour == Behaviour::Loader;
    return ev.values().sequence(Kind::Iterator, loader ? batch_of(ev, option, site) : sample_of(ev, option, site));
  });
}

ValueRef library_item(Interpreter& ev, ValueRef owner, ValueRef index, Site site) {
  const Behaviour behaviour = row_of(*owner).behaviour;
  if (behaviour == Behaviour::Table || is_part_of_image_model(*owner)) return owner;
  const bool dataset = one_of(behaviour, {Behaviour::TensorDataset, Behaviour::PartOfDataset, Behaviour::ImageDataset});
  return dataset && index->all(Kind::Int) ? sample_of(ev, owner, site) : nullptr;
}

}  // namespace castlint::models
