// The calls that make a tensor.
#include "analyzer/infer/legacy_arguments.h"
#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint::models {
namespace {

Placement from_data(Interpreter& ev, ValueRef data, const Origin* here) {
  Placement found = data != nullptr ? describe_data(ev, data) : Placement();
  if (found.facts.source == DtypeSource::Default && found.facts.dtype == Dtype::Unknown) {
    const Rank rank = found.facts.rank;
    found = default_dtype(ev, here);
    found.facts.rank = rank;
    return found;
  }
  if (found.facts.source == DtypeSource::Unknown && found.facts.dtype != Dtype::Unknown)
    found.facts.source = DtypeSource::Default;
  found.origin = ev.values().origin(here->site, here->event, found.origin);
  return found;
}

// The bound of the positions that `arange` counts, or of the ids that `randint` draws.
uint32_t bound_of(const Factory& factory, Arguments arguments) {
  const size_t count = arguments.positional();
  ValueRef bound = nullptr;
  if (factory.name == "torch.arange" && count <= 2) bound = arguments.value(count == 2 ? 1 : 0, "end");
  if (factory.name == "torch.randint")
    bound = arguments.value(count - (arguments.named("size") == nullptr ? 2 : 1), "high");
  if (factory.name == "torch.randperm") bound = arguments.value(0);
  ValueRef known =
      bound == nullptr ? nullptr : bound->find([](const Value& option) { return option.is_constant(Kind::Int); });
  return known == nullptr ? 0 : static_cast<uint32_t>(std::clamp<int64_t>(known->integer - 1, 0, INT32_MAX));
}

}  // namespace

ValueRef call_factory(Interpreter& ev, const Call& call, const Factory& factory, ValueRef like) {
  Values& values = ev.values();
  const Arguments& arguments = call.arguments;
  const Origin* here = values.origin(call.site(), &call.event);
  ValueRef data = arguments.value(0, "data");
  const bool shares = one_of(factory.name, {"torch.as_tensor", "torch.asarray", "torch.from_numpy"});
  Placement made;
  switch (factory.dtype) {
    case DtypeFrom::Default: made = default_dtype(ev, here); break;
    case DtypeFrom::Int64: made = {{.dtype = Dtype::Int64, .source = DtypeSource::Default}, here}; break;
    case DtypeFrom::Data: made = from_data(ev, data, here); break;
    case DtypeFrom::Fill: {
      ValueRef fill = arguments.value(1, "fill_value");
      made = from_data(
          ev, fill != nullptr && fill->all([](const Value& option) { return option.is_number(); }) ? fill : nullptr,
          here);
      break;
    }
    default: {
      bool fractional = false;
      bool whole = true;
      for (const Argument& given : arguments) {
        if (!given.keyword.empty() && !one_of(given.keyword, {"start", "end", "step"})) continue;
        if (ev.assumes_half()) values.note(given.value, Use::AsInt);
        fractional = fractional || given.value->all(Kind::Float);
        whole = whole && given.value->all(Kind::Int);
      }
      // Bounds that are not known are lengths, almost always.
      made = fractional
                 ? default_dtype(ev, here)
                 : Placement{
                       {.dtype = Dtype::Int64, .source = DtypeSource::Default, .dtype_certainty = evidence_if(!whole)},
                       here};
    }
  }
  Facts& facts = made.facts;
  switch (factory.rank) {
    case RankFrom::Sizes:
      require_integers(ev, arguments, "a size", call.site());
      facts.rank = rank_of_sizes(ev, arguments);
      break;
    case RankFrom::SizeArgument: {
      const size_t position = one_of(factory.name, {"torch.randint", "torch.normal"}) ? arguments.positional() - 1 : 0;
      ValueRef size = arguments.named("size") != nullptr ? arguments.value("size") : arguments.value(position);
      facts.rank = size != nullptr ? rank_of_sizes(ev, prepend(ev, {size}, {})) : Rank();
      break;
    }
    case RankFrom::One: facts.rank = Rank::of(1); break;
    case RankFrom::Two: facts.rank = Rank::of(2); break;
    default: break;
  }
  // A size that is not known is that of some other tensor, which has dimensions.
  if (one_of(factory.rank, {RankFrom::Sizes, RankFrom::SizeArgument}) && !facts.rank.exact &&
      !facts.rank.dimensioned()) {
    facts.rank = Rank::at_least(1);
    facts.rank_certainty = Certainty::Evidence;
  }
  facts.largest = bound_of(factory, arguments);
  facts.ids = factory.name == "torch.randint";
  call.event.neighbours = ev.tensors_in_scope();
  // `torch.tensor` warns when it is given a tensor, so a library's users give it lists.
  const bool copies_list = factory.name == "torch.tensor" && data != nullptr && data->is(Kind::Unknown) &&
                           !values.used(data->id, Use::AsTensor);
  if (copies_list && arguments.named("device") == nullptr) ev.machine().mixes_unknown = true;
  const bool may_be_tensor = factory.dtype == DtypeFrom::Data && factory.name != "torch.from_numpy" &&
                             !(copies_list && ev.scenario().stand_ins) &&
                             (data == nullptr || data->find([](const Value& option) {
                               return option.opaque() || option.is(Kind::Tensor);
                             }) != nullptr);
  place_on_default_device(ev, facts, here);
  if (factory.name == "torch.from_numpy") facts.device = DeviceKind::Cpu;
  if (may_be_tensor) {
    copy_device(facts, data != nullptr && data->is(Kind::Tensor) ? data->facts : Facts());
    if (facts.device_origin == nullptr) facts.device_origin = here;
  }
  if (like != nullptr) {
    place_dtype(made, *like, like->origin);
    place_device(facts, *like, like->facts.device_origin);
  }
  const bool open_keywords =
      std::any_of(arguments.begin(), arguments.end(), [](const Argument& given) { return given.stars == 2; });
  ValueRef grad = arguments.value("requires_grad");
  facts.fresh = !(shares && may_be_tensor) && !open_keywords && arguments.named("out") == nullptr &&
                (grad == nullptr || (grad->known && ev.truth(grad) == false));
  facts.requires_grad = grad != nullptr && ev.truth(grad) == true;
  // An array that is handed over has dimensions, or it would be a number.
  if (factory.name == "torch.from_numpy" && !facts.rank.exact && !facts.rank.dimensioned())
    facts.rank = Rank::at_least(1), facts.rank_certainty = Certainty::Evidence;
  if (ValueRef out = arguments.value("out")) {
    ev.escape(out);
    return values.tensor({.rank = facts.rank});
  }
  if (shares && may_be_tensor) mark_written(ev, data);
  const bool positional = factory.name == "torch.as_tensor";
  ValueRef dtype = positional ? arguments.value(1, "dtype") : arguments.value("dtype");
  ValueRef device = positional ? arguments.value(2, "device") : arguments.value("device");
  if (open_keywords && dtype == nullptr) dtype = values.unknown();
  if (open_keywords && device == nullptr) device = values.unknown();
  return with_placement(ev, dtype, device, made, here,
                        [&](const Placement& placement) { return values.tensor(placement.facts, placement.origin); });
}

ValueRef call_legacy_constructor(Interpreter& ev, const Call& call, const Value& prototype) {
  Values& values = ev.values();
  const Origin* here = values.origin(call.site(), &call.event);
  const Arguments& arguments = call.arguments;
  const bool base = prototype.is(Kind::LegacyType) && prototype.legacy().is_base();
  if (prototype.facts.sparse) return values.tensor({.device = prototype.facts.device, .sparse = true}, here);
  Placement made = default_dtype(ev, here);
  if (!base) place_dtype(made, prototype, prototype.is(Kind::Tensor) ? prototype.origin : here);
  Facts& facts = made.facts;
  place_device(facts, prototype, here);
  if (facts.device == DeviceKind::Cuda) ev.need_cuda();
  if (base && ev.world().defaults.cuda_tensor_type()) facts.device = DeviceKind::Unknown;

  const Form form = form_of(arguments);
  const Argument* lone = lone_argument(arguments);
  facts.fresh = form != Form::Unknown && form != Form::Tensor && (lone == nullptr || lone->value->proved());
  if (lone != nullptr) mark_written(ev, lone->value);
  if (form == Form::Nothing) facts.rank = Rank::of(1);
  if (is_size(form)) facts.rank = rank_of_sizes(ev, arguments);
  if (form == Form::Sequence || form == Form::Array || form == Form::Tensor)
    facts.rank = describe_data(ev, lone->value).facts.rank;
  if (base && (form == Form::Tensor || form == Form::Unknown)) {
    // `torch.Tensor(t)` keeps the dtype and device of a tensor.
    if (lone != nullptr && lone->value->is(Kind::Tensor)) return values.tensor(lone->value->facts, lone->value->origin);
    facts.dtype_certainty = Certainty::Evidence;
  }
  const bool empty = std::any_of(arguments.begin(), arguments.end(),
                                 [](const Argument& given) { return given.value->number() == 0.0; });
  if ((is_size(form) || form == Form::Unknown) && !empty) {
    facts.storage =
        ev.derived(0, "storage", reinterpret_cast<uintptr_t>(&call.event), [&] { return values.unknown(); })->id;
    facts.allocation = &call.event;
  }
  return values.tensor(facts, made.origin);
}

}  // namespace castlint::models
