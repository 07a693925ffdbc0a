// Where a new tensor's dtype, device and rank come from.
#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint::models {
namespace {

// Folds the description of one more element into that of a sequence.
void absorb(Placement& all, const Placement& next) {
  const auto python_float = [](const Facts& facts) {
    return facts.source == DtypeSource::Default && facts.dtype == Dtype::Unknown;
  };
  const auto whole = [](const Facts& facts) {
    return one_of(category(facts.dtype), {Category::Bool, Category::Integer});
  };
  const Rank rank = all.facts.rank.exact ? all.facts.rank : next.facts.rank;
  const bool guessed = all.facts.guessed() || next.facts.guessed();
  if (python_float(all.facts) || python_float(next.facts)) {
    const Placement other = python_float(all.facts) ? next : all;
    all = python_float(other.facts) || whole(other.facts) ? Placement{{.source = DtypeSource::Default}}
          : other.facts.dtype == Dtype::Float64           ? other
                                                          : Placement();
  } else if (const Dtype both = promote(all.facts.dtype, next.facts.dtype); both != all.facts.dtype) {
    const bool mixed = both != next.facts.dtype || (is_float(both) && both != Dtype::Float64);
    all = next;
    all.facts.dtype = both;
    all.facts.dtype_certainty = evidence_if(mixed);
  } else if (whole(next.facts) && is_float(both) && both != Dtype::Float64) {
    all.facts.dtype_certainty = Certainty::Evidence;
  }
  all.facts.dtype_certainty = evidence_if(all.facts.guessed() || guessed);
  all.facts.rank = rank;
}

// A device that comes from a parameter or a setting, and not from a tensor that may well lie on the CPU.
bool is_users_choice(const Value& device, const Event* call) {
  if (device.facts.device != DeviceKind::Unknown) return false;
  if (device.is(Kind::Device)) return device.inner == nullptr;
  // The first of several arguments of `to` may be a dtype.
  if (call == nullptr || (call->arguments.named("device") == nullptr && call->arguments.positional() != 1))
    return false;
  if (device.is(Kind::Str)) return !device.known && device.text.empty();
  return device.is(Kind::Unknown) &&
         (device.inner == nullptr ? device.text.empty() : device.text == "device" && device.inner->is(Kind::Instance));
}

}  // namespace

Placement default_dtype(Interpreter& ev, const Origin* made) {
  if (const Ambient& ambient = ev.ambient(); ambient.dtype_origin != nullptr)
    return {{.dtype = ambient.dtype, .source = DtypeSource::Explicit}, made};
  if (ValueRef set = ev.store().read(ev.process(), "dtype")) {
    return {{.dtype = set->is(Kind::Dtype) ? set->facts.dtype : Dtype::Unknown, .source = DtypeSource::Explicit}, made};
  }
  if (ev.world().defaults.dtype_may_differ(ev.world().module)) return {{}, made};
  return {{.dtype = Dtype::Float32, .source = DtypeSource::Default}, made};
}

void place_dtype(Placement& placement, const Value& dtype, const Origin* here) {
  const bool names_one = one_of(dtype.kind, {Kind::Dtype, Kind::Tensor, Kind::LegacyType});
  placement.facts.dtype = names_one ? dtype.facts.dtype : Dtype::Unknown;
  placement.facts.source = dtype.facts.source;
  placement.facts.dtype_certainty = evidence_if(names_one && dtype.facts.guessed());
  placement.origin = here;
}

void place_device(Facts& facts, const Value& device, const Origin* here) {
  copy_device(facts, one_of(device.kind, {Kind::Device, Kind::Tensor, Kind::LegacyType}) ? device.facts : Facts());
  if (device.is(Kind::Str) && (device.known || contains(device.text, ":"))) facts.device = device_kind(device.text);
  if (device.is(Kind::Int) && !(device.known && device.integer < 0)) facts.device = DeviceKind::Cuda;
  const std::string_view index = device.is_constant(Kind::Str) ? device.text.substr(device.text.find(':') + 1) : "";
  if (facts.device == DeviceKind::Cuda && index == "cuda") facts.gpu = kCurrentGpu;
  if (facts.device == DeviceKind::Cuda && index.size() == 1 && is_digit(index[0]))
    facts.gpu = static_cast<int8_t>(index[0] - '0');
  if (device.is_constant(Kind::Int)) facts.gpu = static_cast<int8_t>(std::clamp<int64_t>(device.integer, -1, 127));
  facts.left_behind = false;
  facts.device_origin = here;
}

void place_on_default_device(Interpreter& ev, Facts& facts, const Origin* here) {
  const bool moved = ev.world().defaults.device_may_differ(ev.world().module);
  facts.device = ev.ambient().device.value_or(moved ? DeviceKind::Unknown : DeviceKind::Cpu);
  facts.device_origin = here;
}

ValueRef with_placement(Interpreter& ev, ValueRef dtype, ValueRef device, const Placement& base, const Origin* here,
                        FunctionRef<ValueRef(const Placement&)> make) {
  Values& values = ev.values();
  const auto through = [&](const Origin* previous) { return values.origin(here->site, here->event, previous); };
  return ev.each(dtype != nullptr ? dtype : values.none(), [&](ValueRef one_dtype) {
    return ev.each(device != nullptr ? device : values.none(), [&](ValueRef one_device) {
      Placement placement = base;
      if (!one_dtype->is(Kind::None)) place_dtype(placement, *one_dtype, through(one_dtype->origin));
      if (!one_device->is(Kind::None)) {
        place_device(placement.facts, *one_device,
                     through(one_device->is(Kind::Str) ? one_device->origin : one_device->facts.device_origin));
      }
      if (ev.scenario().stand_ins && one_device != one_dtype && is_users_choice(*one_device, here->event))
        placement.facts.device_certainty = Certainty::StandIn;
      if (!one_device->is(Kind::None) && placement.facts.device == DeviceKind::Cuda) ev.need_cuda();
      return make(placement);
    });
  });
}

ValueRef dtype_of(Interpreter& ev, const Value& tensor) {
  const auto make = [&] {
    const Facts facts{
        .dtype = tensor.facts.dtype, .source = tensor.facts.source, .dtype_certainty = tensor.facts.dtype_certainty};
    return ev.values().make({.kind = Kind::Dtype, .facts = facts, .inner = tensor.self, .origin = tensor.origin});
  };
  return tensor.facts.dtype == Dtype::Unknown ? ev.derived(tensor.id, "dtype", 0, make) : make();
}

ValueRef device_of(Interpreter& ev, const Value& tensor) {
  const auto make = [&] {
    const bool cpu = tensor.facts.device == DeviceKind::Cpu;
    return ev.values().make({.kind = Kind::Device,
                             .known = cpu,
                             .certainty = tensor.certainty,
                             .facts = {.device = tensor.facts.device,
                                       .device_certainty = tensor.facts.device_certainty,
                                       .gpu = tensor.facts.gpu,
                                       .device_origin = tensor.facts.device_origin},
                             .text = cpu ? "cpu" : "",
                             .inner = tensor.is(Kind::Tensor) ? tensor.self : nullptr});
  };
  return tensor.facts.device == DeviceKind::Unknown ? ev.derived(tensor.id, "device", 0, make) : make();
}

Placement describe_data(Interpreter& ev, ValueRef data, int depth) {
  const Facts scalar{.rank = Rank::of(0)};
  Placement found{scalar};
  ValueRef held = ev.content(data);
  switch (held->kind) {
    case Kind::Bool: found.facts.dtype = Dtype::Bool; return found;
    case Kind::Int: found.facts.dtype = Dtype::Int64; return found;
    case Kind::Float: found.facts.source = DtypeSource::Default; return found;
    case Kind::Number: return found;
    case Kind::Range:
    case Kind::Size:
    case Kind::Shape: return {{.dtype = Dtype::Int64, .rank = Rank::of(1)}};
    case Kind::Tensor:
    case Kind::Array: {
      const Facts& facts = held->facts;
      // Inside a list, a tensor of one element counts as a number.
      const Rank rank = depth > 0 && held->is(Kind::Tensor) && !facts.rank.scalar() ? Rank() : facts.rank;
      return {{.dtype = facts.dtype, .source = facts.source, .dtype_certainty = facts.dtype_certainty, .rank = rank},
              held->origin};
    }
    case Kind::Instance: return describe_image(ev, held);
    case Kind::Union:
    case Kind::Tuple: break;
    default: return {};
  }
  const bool sequence = held->is(Kind::Tuple);
  if (depth > 4) return {{.rank = Rank::at_least(sequence ? 1 : 0)}};
  std::vector<ValueRef> parts(held->items.begin(), held->items.end());
  if (sequence && held->inner != nullptr) parts.push_back(held->inner);
  if (parts.empty()) return {{.source = DtypeSource::Default, .rank = Rank::of(1)}};
  found = describe_data(ev, parts[0], depth + 1);
  for (ValueRef part : std::span(parts).subspan(1)) {
    const Placement next = describe_data(ev, part, depth + 1);
    // Options are alternatives, not neighbours, so they must agree.
    const bool differ = next.facts.dtype != found.facts.dtype || next.facts.source != found.facts.source;
    const Rank lower = next.facts.rank == found.facts.rank
                           ? next.facts.rank
                           : Rank::at_least(std::min(next.facts.rank.least, found.facts.rank.least));
    absorb(found, next);
    if (!sequence) found = differ ? Placement() : found;
    if (!sequence) found.facts.rank = lower;
  }
  if (sequence) found.facts.rank = found.facts.rank.plus(1);
  return found;
}

Rank rank_of_sizes(Interpreter& ev, Arguments sizes) {
  const size_t count = sizes.positional();
  const bool starred = std::any_of(sizes.begin(), sizes.end(), [](const Argument& given) { return given.stars == 1; });
  if (count > 1) {
    for (size_t i = 0; i < count; ++i) ev.values().note(sizes[i].value, Use::AsInt);
  }
  // Sizes that are spread, or taken from another tensor, are all but never empty.
  if (starred) return Rank::at_least(std::max<size_t>(count, 1));
  ValueRef size = count == 0 ? sizes.value("size") : sizes[0].value;
  if (count > 1) return Rank::of(count);
  if (size == nullptr) return {};
  if (size->all(Kind::Int)) return Rank::of(1);
  if (const auto known = ev.items(size)) return Rank::of(known->size());
  return size->is(Kind::Size) && (size->facts.rank.exact || size->facts.rank.dimensioned()) ? size->facts.rank : Rank();
}

}  // namespace castlint::models
