// The functions and classes of `torch`, and of the libraries that stand close to it.
#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint::models {
namespace {

ValueRef make_device(Interpreter& ev, const Call& call) {
  Values& values = ev.values();
  ValueRef type = call.arguments.value(0, "type");
  if (type == nullptr) return values.make(Kind::Device);
  return ev.each(type, [&](ValueRef option) {
    if (option->is(Kind::Device)) return option;
    Value device{.kind = Kind::Device, .certainty = option->certainty};
    place_device(device.facts, *option, values.origin(call.site(), &call.event, option->origin));
    if (call.arguments.size() > 1) device.facts.gpu = -1;
    device.known = option->is_constant(Kind::Str) && call.arguments.size() == 1;
    device.text = device.known ? option->text : "";
    return values.make(device);
  });
}

// `Parameter(data)` and `Variable(data)`: another tensor on the same memory.
ValueRef wrap(Interpreter& ev, const Call& call, Role role) {
  ValueRef data = call.arguments.value(0, "data");
  if (data == nullptr) return ev.values().tensor({.role = role});
  ev.values().note(data, Use::AsTensor);
  if (role == Role::Parameter) mark_written(ev, data);
  return ev.each(data, [&](ValueRef option) {
    Facts facts = option->is(Kind::Tensor) ? option->facts : Facts();
    facts.role = role;
    facts.fresh = facts.maybe_module = false;
    facts.requires_grad = role == Role::Parameter && call.arguments.size() == 1;
    return ev.values().tensor(facts, option->is(Kind::Tensor) ? option->origin : nullptr);
  });
}

ValueRef float_limits(Interpreter& ev, const Call& call) {
  Values& values = ev.values();
  ValueRef type = call.arguments.value(0);
  return ev.each(type != nullptr ? type : values.unknown(), [&](ValueRef dtype) {
    ValueRef limits = values.make({.kind = Kind::Instance, .known = true, .text = "torch.finfo"});
    const bool known = dtype->is(Kind::Dtype) && is_float(dtype->facts.dtype) && !dtype->facts.guessed();
    const double largest = info(dtype->facts.dtype).largest;
    ev.store().field(limits->id, "max", known ? values.real(largest) : values.make(Kind::Float));
    ev.store().field(limits->id, "min", known ? values.real(-largest) : values.make(Kind::Float));
    for (const char* name : {"eps", "tiny"}) ev.store().field(limits->id, name, values.make(Kind::Float));
    return limits;
  });
}

ValueRef set_default_dtype(Interpreter& ev, const Call& call) {
  Values& values = ev.values();
  ValueRef given = call.arguments.value(0);
  std::optional<LegacyClass> named =
      given != nullptr && given->is_constant(Kind::Str) ? legacy_class(given->text) : std::nullopt;
  const bool known = given != nullptr && one_of(given->kind, {Kind::Dtype, Kind::LegacyType});
  const Dtype dtype = named ? named->dtype : known ? given->facts.dtype : Dtype::Unknown;
  if ((named ? named->device : known ? given->facts.device : DeviceKind::Unknown) == DeviceKind::Cuda) ev.need_cuda();
  ValueRef before = values.make({.kind = Kind::Dtype, .facts = default_dtype(ev, nullptr).facts});
  ev.store().write(ev.store().field(ev.process(), "dtype", before),
                   values.make({.kind = Kind::Dtype, .facts = {.dtype = dtype}}));
  return values.none();
}

// einops moves elements about, and keeps dtype and device.
ValueRef rearrange(Interpreter& ev, const Call& call) {
  ValueRef input = call.arguments.value(0, "tensor");
  ValueRef pattern = call.arguments.value(1, "pattern");
  if (input == nullptr) return nullptr;
  return ev.each(input, [&](ValueRef option) {
    if (!option->is(Kind::Tensor)) return ev.values().unknown();
    Facts facts = option->facts;
    const std::string_view after =
        pattern != nullptr && pattern->known ? trim(pattern->text.substr(pattern->text.find('>') + 1)) : "";
    facts.rank = Rank::at_least(after.empty() || after == "..." ? 0 : 1);
    facts.role = Role::Plain;
    facts.fresh = false;
    return ev.values().make(
        {.kind = Kind::Tensor, .certainty = option->certainty, .facts = facts, .origin = option->origin});
  });
}

}  // namespace

ValueRef call_torch(Interpreter& ev, const Call& call, std::string_view path) {
  Values& values = ev.values();
  const Arguments& arguments = call.arguments;
  const Origin* here = values.origin(call.site(), &call.event);
  if (const Factory* factory = torch_factory(path)) return call_factory(ev, call, *factory);
  // With a size, its mean and deviation are read as plain numbers.
  if (path == "torch.normal" && arguments.find(2, "size") != nullptr)
    return call_factory(ev, call, {path, "mean std size", DtypeFrom::Default, RankFrom::SizeArgument});
  if (path == "torch.nn.Parameter") return wrap(ev, call, Role::Parameter);
  if (path == "torch.nn.Buffer") return wrap(ev, call, Role::Buffer);
  if (path == "torch.autograd.Variable") return wrap(ev, call, Role::Plain);
  const std::string_view name = last_component(path);
  const bool is_class = name[0] >= 'A' && name[0] <= 'Z';
  if (is_class && path.starts_with("torch.nn.")) return construct_module(ev, call, path);
  if (const OpInfo* op = find_op(path)) return apply_op(ev, *op, arguments, call.site(), &call.event);
  if (path == "torch.device") return make_device(ev, call);
  if (path == "torch.Size")
    return values.make({.kind = Kind::Size, .facts = {.rank = rank_of_sizes(ev, arguments)}, .origin = here});
  if (path == "torch.finfo") return float_limits(ev, call);
  if (path == "torch.numel") return values.make(Kind::Int);
  if (path == "torch.get_default_dtype")
    return values.make({.kind = Kind::Dtype, .facts = default_dtype(ev, here).facts, .origin = here});
  if (path == "torch.set_default_dtype" || path == "torch.set_default_tensor_type") return set_default_dtype(ev, call);
  if (one_of(path, {"torch.is_floating_point", "torch.is_complex"}) && arguments.positional() == 1) {
    return ev.call(call.event, ev.attribute(arguments[0].value, name, call.site()), Arguments());
  }
  if (path == "torch.is_tensor" && arguments.positional() == 1) {
    const std::vector<Argument> check{arguments[0], {ev.external("torch.Tensor", call.site())}};
    return call_builtin(ev, {call.event, call.callee, Arguments(values.arena().copy(check))}, "isinstance");
  }
  if (one_of(path, {"torch.load", "safetensors.torch.load_file", "safetensors.safe_open",
                    "torch.hub.load_state_dict_from_url"})) {
    return load(ev, call);
  }
  if (path == "torch.save" || path == "safetensors.torch.save_file") return save(ev, call);
  if (one_of(path, {"einops.rearrange", "einops.repeat", "einops.reduce"})) return rearrange(ev, call);
  if (path.starts_with("torch.nn.init.") && name.ends_with('_') && arguments.positional() > 0) {
    for (ValueRef option : arguments[0].value->options()) {
      if (!values.used(option->facts.storage, Use::Read)) values.note(option->facts.storage, Use::Filled);
    }
    mark_written(ev, arguments[0].value);
    return arguments[0].value;
  }
  return nullptr;
}

}  // namespace castlint::models
