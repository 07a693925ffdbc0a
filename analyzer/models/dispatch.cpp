// Sends each attribute and call to the model that knows it.
#include <limits>
#include <numbers>
#include <string>

#include "analyzer/models/models.h"
#include "analyzer/torch/libraries.h"
#include "base/text.h"

namespace castlint::models {
namespace {

constexpr std::string_view kAccelerator = "deepspeed.accelerator.get_accelerator";

// DeepSpeed's `get_accelerator().FloatTensor`, when DeepSpeed is only imported. Other hardware has other factories.
ValueRef accelerator_factory(Interpreter& ev, Dtype dtype, Site site) {
  Values& values = ev.values();
  if (ev.world().settings.versions.deepspeed.all_before(kDeepSpeedPartials)) return values.unknown();
  Event& event = ev.make_event(EventKind::Call, site);
  const std::vector<Argument> bound{
      {ev.external("torch.tensor", site)},
      {ev.external("torch." + std::string(info(dtype).name), site), nullptr, "dtype"},
      {values.unknown(), nullptr, "device"},
  };
  event.arguments = Arguments(values.arena().copy(bound));
  return values.make(
      {.kind = Kind::Partial, .text = kAccelerator, .inner = bound[0].value, .origin = values.origin(site, &event)});
}

// A decorator looks an argument up in `co_varnames`, where the parameters come first.
ValueRef code_of(Interpreter& ev, const Value& function) {
  Values& values = ev.values();
  std::vector<ValueRef> names;
  for (const Node& parameter : function.closure->site.node->parameters())
    names.push_back(values.string(parameter.text()));
  ValueRef code = values.unknown();
  ev.store().field(code->id, "co_varnames", values.assume(values.tuple(names)));
  return code;
}

ValueRef call_external(Interpreter& ev, const Call& call, std::string_view path) {
  if (ValueRef result = call_library(ev, call)) return result;
  if (path.ends_with(".from_pretrained")) return from_pretrained(ev, call, call.callee);
  if (path.starts_with("builtins.")) return call_builtin(ev, call, path.substr(9));
  if (path.starts_with("torch.distributed.") || path == "deepspeed.init_distributed")
    return call_distributed(ev, call, path);
  if (ValueRef answer = call_cuda(ev, call, path)) return answer;
  if (ValueRef mark = call_mark(ev, call, path)) return mark;
  if (path.starts_with("numpy.")) return call_numpy(ev, call, path.substr(6), call.arguments);
  if (path.starts_with("torch.") || path.starts_with("einops.") || path.starts_with("safetensors.")) {
    ValueRef result = call_torch(ev, call, path);
    if (result != nullptr) check_generator(ev, call, result);
    return result;
  }
  if (const OpInfo* op = find_op(path)) return apply_op(ev, *op, call.arguments, call.site(), &call.event);
  if (path == kAccelerator)
    return ev.derived(0, path, 0, [&] { return ev.values().make({.kind = Kind::Instance, .text = path}); });
  return call_standard_library(ev, call, path);
}

ValueRef call_method(Interpreter& ev, const Call& call, ValueRef owner, std::string_view name) {
  switch (owner->kind) {
    case Kind::Tensor: {
      ValueRef result = tensor_method(ev, call, owner, name);
      if (result != nullptr) check_generator(ev, call, result);
      return result;
    }
    case Kind::Array: return array_method(ev, call, owner, name);
    case Kind::Str:
    case Kind::TypeName: return string_method(ev, call, owner, name);
    case Kind::Size: return name == "numel" ? ev.values().make(Kind::Int) : nullptr;
    case Kind::Instance:
      if (ValueRef result = module_method(ev, call, owner, name)) return result;
      return library_method(ev, call, owner, name);
    default: return collection_method(ev, call, owner, name);
  }
}

}  // namespace

Library library(std::string_view module) {
  const std::string_view top = module.substr(0, module.find('.'));
  if (!has_library_rows(top)) return Library::No;
  // A project may have a module of its own under the name of another package, or be that package. Only for these do
  // the tables always know better than the source. PyTorch's test helpers are ordinary code.
  const bool always = one_of(top, {"torch",
                                   "numpy",
                                   "lightning",
                                   "pytorch_lightning",
                                   "functools",
                                   "typing",
                                   "typing_extensions",
                                   "math",
                                   "os",
                                   "abc",
                                   "copy",
                                   "collections",
                                   "contextlib",
                                   "dataclasses",
                                   "random",
                                   "argparse",
                                   "pytest",
                                   "unittest",
                                   "sys",
                                   "builtins"});
  return always && !module.starts_with("torch.testing._internal") ? Library::Always : Library::UnlessInProject;
}

ValueRef constant(Interpreter& ev, std::string_view path) {
  Values& values = ev.values();
  if (const std::optional<LegacyClass> legacy = legacy_class(path)) {
    const DtypeSource source = legacy->is_base() ? DtypeSource::Default : DtypeSource::Explicit;
    return values.make(
        {.kind = Kind::LegacyType,
         .facts = {.dtype = legacy->dtype, .source = source, .device = legacy->device, .sparse = legacy->sparse},
         .text = path});
  }
  const std::string_view name = last_component(path);
  const std::string_view module = path.substr(0, path.size() - name.size());
  if (module == "torch." && torch_dtype(name) != Dtype::Unknown) {
    return values.make({.kind = Kind::Dtype, .facts = {.dtype = torch_dtype(name), .source = DtypeSource::Explicit}});
  }
  if (module == "numpy." && numpy_dtype(name) != Dtype::Unknown) {
    return values.make({.kind = Kind::NumpyDtype,
                        .facts = {.dtype = numpy_dtype(name), .source = DtypeSource::Explicit},
                        .text = path});
  }
  if (module == "torch.distributed.Backend." && one_of(name, {"NCCL", "GLOO", "MPI", "UCC", "XCCL"}))
    return values.string(values.arena().keep(lowercase(name)));
  if (!one_of(module, {"torch.", "numpy.", "math."})) return nullptr;
  if (name == "inf" || name == "Inf") return values.real(std::numeric_limits<double>::infinity());
  if (name == "nan" || name == "NaN") return values.make(Kind::Float);
  if (name == "pi") return values.real(std::numbers::pi);
  if (name == "e") return values.real(std::numbers::e);
  return name == "newaxis" ? values.none() : nullptr;
}

ValueRef exported(Interpreter& ev, std::string_view module, std::string_view name, Site site) {
  const std::string path = std::string(module).append(".").append(name);
  const bool known = legacy_class(path) || legacy_amp(path) != nullptr || torch_factory(path) != nullptr ||
                     (find_op(path) != nullptr && builtin(ev, name, site) == nullptr) ||
                     one_of(path, {"torch.autograd.Variable", "torch.set_default_tensor_type", "torch.cuda", "torch.nn",
                                   "torch.nn.Module", "torch.nn.Parameter", "functools.partial", "typing.List",
                                   "typing.Optional", "typing.Tuple"});
  return known ? ev.external(path, site) : nullptr;
}

ValueRef bound_method(Interpreter& ev, ValueRef owner, std::string_view name) {
  return ev.values().make({.kind = Kind::Method, .text = name, .inner = owner});
}

ValueRef attribute(Interpreter& ev, ValueRef owner, std::string_view name, Site site) {
  Values& values = ev.values();
  switch (owner->kind) {
    case Kind::Unknown:
      if (one_of(name, {"is_cuda", "requires_grad", "grad_fn"}) ||
          (is_on_stand_in(*owner) &&
           (name == "device" || (name == "shape" && site.unit()->parent >= 0 && !site.module->mentions("numpy")))))
        values.note(owner, Use::AsTensor);
      if (name == "device" && is_on_stand_in(*owner)) return device_of(ev, *owner);
      return name == "shape" ? values.make({.kind = Kind::Shape, .inner = owner}) : nullptr;
    case Kind::Function: return name == "__code__" ? code_of(ev, *owner) : nullptr;
    case Kind::Tensor: return tensor_attribute(ev, owner, name);
    case Kind::Array: return array_attribute(ev, owner, name);
    case Kind::LegacyType:
      if (owner->legacy().is_base()) return nullptr;
      return name == "dtype"     ? dtype_of(ev, *owner)
             : name == "is_cuda" ? values.boolean(owner->facts.device == DeviceKind::Cuda)
                                 : nullptr;
    case Kind::Dtype:
      if (name != "is_floating_point") return nullptr;
      return owner->facts.dtype == Dtype::Unknown ? ev.flag(owner->id, name)
                                                  : values.boolean(is_float(owner->facts.dtype));
    case Kind::Device: {
      if (name != "type") return nullptr;
      const std::string_view type = device_name(owner->facts.device);
      if (!type.empty()) return values.string(type, owner->facts.device_origin);
      return ev.derived(owner->id, name, 0, [&] { return values.make(Kind::Str); });
    }
    case Kind::Tuple:
      if (owner->text == "values indices" && one_of(name, {"values", "indices"}))
        return owner->items[name == "values" ? 0 : 1];
      return bound_method(ev, owner, name);
    case Kind::Str:
    case Kind::TypeName:
    case Kind::List:
    case Kind::Set:
    case Kind::Dict:
    case Kind::Size: return bound_method(ev, owner, name);
    case Kind::Instance:
      if (const Dtype dtype = find_dtype(&DtypeInfo::legacy, name);
          dtype != Dtype::Unknown && owner->text == kAccelerator) {
        return accelerator_factory(ev, dtype, site);
      }
      return is_module(*owner) ? module_attribute(ev, owner, name) : library_attribute(ev, owner, name);
    default: return nullptr;
  }
}

ValueRef call(Interpreter& ev, const Call& call) {
  const Value& callee = *call.callee;
  switch (callee.kind) {
    case Kind::External: return call_external(ev, call, callee.text);
    case Kind::LegacyType: return call_legacy_constructor(ev, call, callee);
    case Kind::Method: return call_method(ev, call, callee.inner, callee.text);
    case Kind::Instance:
      return is_module(callee) ? call_module(ev, call, call.callee) : call_library_object(ev, call, call.callee);
    case Kind::NumpyDtype: {
      if (call.arguments.positional() != 1) return nullptr;
      Facts facts = callee.facts;
      facts.rank = describe_data(ev, call.arguments[0].value).facts.rank;
      return ev.values().make(
          {.kind = Kind::Array, .facts = facts, .origin = ev.values().origin(call.site(), &call.event)});
    }
    case Kind::TypeOf:
      if (callee.inner->is(Kind::List)) return call_builtin(ev, call, "list");
      return callee.inner->is(Kind::Tuple) ? call_builtin(ev, call, "tuple") : nullptr;
    case Kind::Unknown: return callee.inner != nullptr ? unknown_method(ev, call, callee.inner, callee.text) : nullptr;
    default: return nullptr;
  }
}

}  // namespace castlint::models
