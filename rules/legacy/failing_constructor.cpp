#include <fmt/core.h>

#include "base/text.h"
#include "rules/legacy/constructor_rewrite.h"

namespace castlint::rules::failing_constructor {
namespace {

bool is_refused(const Value& argument) {
  return form_of(argument) == Form::Invalid && !(argument.is(Kind::None) && argument.assumed());
}

// Why a legacy constructor raises for these arguments; empty when it may not.
std::string refusal(const Event& call, const Value& legacy, const Context& context) {
  const Arguments& arguments = call.arguments;
  for (const std::string_view keyword : {"dtype", "requires_grad", "pin_memory"}) {
    if (arguments.named(keyword) != nullptr) return fmt::format("takes no `{}=`", keyword);
  }
  const bool typed = legacy.is(Kind::LegacyType) && !legacy.legacy().is_base();
  const bool placed =
      legacy.is(Kind::LegacyType) && call.callee == &legacy && (typed || !context.world().defaults.cuda_tensor_type());
  const auto foreign = [&](const Value& device) {
    const DeviceKind kind = device.is(Kind::Str)      ? device_kind(device.text)
                            : device.is(Kind::Device) ? device.facts.device
                                                      : DeviceKind::Unknown;
    return kind != DeviceKind::Unknown && kind != legacy.facts.device;
  };
  if (placed && witness(arguments.value("device"), foreign) != nullptr)
    return fmt::format("accepts only a {} `device=`", device_name(legacy.facts.device));
  if (const Argument* lone = lone_argument(arguments)) {
    if (lone->value->all(is_refused)) return "takes a size or a sequence, and refuses this argument";
    const auto other_dtype = [&](const Value& option) {
      return option.is(Kind::Tensor) && !option.facts.guessed() && option.facts.dtype != Dtype::Unknown &&
             option.facts.dtype != legacy.facts.dtype;
    };
    if (typed && lone->value->all(other_dtype)) return "refuses a tensor of another dtype";
  } else if (std::any_of(arguments.begin(), arguments.end(),
                         [](const Argument& given) { return given.positional() && given.value->all(Kind::Float); })) {
    return "reads several arguments as sizes, and refuses a float";
  }
  return {};
}

// The call that was meant: the same arguments, given to a modern factory.
std::optional<Proposal> repair_constructor(const Event& call, const Context& context) {
  Proposal proposal{{&call.node()}};
  Rewrite& rewrite = proposal.rewrite;
  const std::optional<ClassTarget> target = class_target(call.site.at(call.node()[0]), call.callee, context, proposal);
  const Argument* lone = lone_argument(call.arguments);
  const bool scalar = lone != nullptr && lone->value->all(Kind::Float);
  const Form form = scalar ? Form::Sequence : read_arguments(call, context).form;
  const auto fractional = [](const Argument& given) { return given.value->all(Kind::Float); };
  if (!target || one_of(form, {Form::Unknown, Form::Invalid, Form::Tensor}) ||
      (!scalar && std::any_of(call.arguments.begin(), call.arguments.end(), fractional)))
    return std::nullopt;
  ArgumentTemplates arguments = argument_templates(call, form, rewrite);
  if (scalar) rewrite.holes.back().spec.kinds = {"fraction"};
  rewrite.unwritten = is_size(form) || form == Form::Nothing;
  const std::string data = call_source(rewrite.unwritten ? "torch.zeros" : "exactly", arguments.after);
  std::string dtype = target->dtype.empty() ? "torch.get_default_dtype()" : target->dtype;
  std::string device = target->cuda ? target->device : "None";
  std::string grad = "False";
  for (const Argument& given : call.arguments) {
    if (one_of(given.keyword, {"", "size", "data"})) continue;
    std::string* slot = given.keyword == "dtype"           ? &dtype
                        : given.keyword == "device"        ? &device
                        : given.keyword == "requires_grad" ? &grad
                                                           : nullptr;
    if (slot == nullptr) return std::nullopt;
    *slot = hole(rewrite, call.site, *given.node, slot == &dtype ? "float-dtype" : slot == &device ? "device" : "bool");
    arguments.before.push_back(fmt::format("{}={}", given.keyword, *slot));
    arguments.after.push_back(arguments.before.back());
  }
  if (call.arguments.named("dtype") == nullptr && !(target->dtype.empty() && (is_size(form) || scalar)))
    arguments.after.push_back("dtype=" + dtype);
  if (call.arguments.named("device") == nullptr && target->cuda) arguments.after.push_back("device=" + device);
  rewrite.before = call_source(target->before, arguments.before);
  rewrite.after =
      call_source(fmt::format("torch.{}", factory_for(form == Form::Array ? Form::Sequence : form)), arguments.after);
  rewrite.reference = fmt::format("{}.to(device={}, dtype={}).requires_grad_({})", data, device, dtype, grad);
  if (rewrite.unwritten) rewrite.reference = fmt::format("unwritten({}, {}.shape)", rewrite.reference, data);
  rewrite.assumes = {"device"};
  return proposal;
}

void check_constructor(const Event& call, ValueRef legacy, Context& context) {
  const std::string reason = refusal(call, *legacy, context);
  if (reason.empty()) return;
  const Site callee = call.site.at(call.node()[0]);
  const bool is_class = legacy->is(Kind::LegacyType);
  context
      .report(call.site, fmt::format("this call raises: {} {}",
                                     is_class ? class_description(callee, *legacy) : "`.new()`", reason))
      .note(is_class ? legacy->origin : nullptr, "the class is chosen here")
      .help(
          "use `torch.tensor` for data or `torch.empty` for sizes, which take `dtype=`, `device=` and `requires_grad=`")
      .propose(is_class ? repair_constructor(call, context) : std::nullopt);
}

void check_class_as_dtype(const Event& call, Context& context) {
  const bool cast = call.name == "to" && call.callee->find(Kind::Function) == nullptr;
  const bool of_torch = (call.callee->is(Kind::External) && call.callee->text.starts_with("torch.")) ||
                        (call.callee->is(Kind::Method) && call.callee->inner->is(Kind::Tensor));
  const bool first = (cast || call.calls("torch.set_default_dtype")) && call.arguments.positional() > 0;
  const Argument* given = first                                       ? &call.arguments[0]
                          : (cast || of_torch) && call.name != "type" ? call.arguments.named("dtype")
                                                                      : nullptr;
  ValueRef legacy = given != nullptr
                        ? witness(given->value, [](const Value& option) { return option.is(Kind::LegacyType); })
                        : nullptr;
  if (legacy == nullptr) return;
  Report& report = context.report(call.site, fmt::format("this call raises: {} is a class, not a dtype",
                                                         class_description(call.site.at(*given->node), *legacy)));
  report.note(legacy->origin, "the class is chosen here")
      .help("pass a dtype, such as `torch.float32`, and the device apart from it");
  Proposal proposal{{given->node}};
  const std::optional<ClassTarget> target = class_target(call.site.at(*given->node), given->value, context, proposal);
  if (!target || target->cuda || target->known == Dtype::Unknown) return;
  proposal.rewrite.before = target->before;
  proposal.rewrite.after = target->dtype;
  proposal.rewrite.reference = target->before + ".dtype";
  report.propose(std::move(proposal));
}

void check(const Event& call, Context& context) {
  if (call.indirect) return;
  ValueRef legacy = is_legacy_new(call, context) ? call.receiver.value : legacy_option(call.callee);
  ValueRef name = call.name == "type" && call.callee->is(Kind::Method) ? call.arguments.value(0, "dtype") : nullptr;
  if (name != nullptr && name->is_constant(Kind::Str) && torch_dtype(last_component(name->text)) != Dtype::Unknown) {
    context.report(call.site, "this call raises: `.type()` takes a dtype, but not the name of one")
        .help("pass the dtype itself, such as `torch.float32`");
  }
  if (legacy == nullptr) return check_class_as_dtype(call, context);
  if (!legacy->facts.sparse) check_constructor(call, legacy, context);
}

}  // namespace

extern const Rule kRule{
    .code = "CL107",
    .name = "failing-constructor",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .supersedes = "CL101 CL104",
    .events = on({EventKind::Call}),
    .check = check,
    .summary = "A legacy constructor call that raises, or a legacy class used as a dtype.",
    .explanation =
        R"(The legacy constructors take no `dtype=` or `requires_grad=`, accept only their own device type, and
refuse a bare float or a tensor of another dtype. A factory that is a legacy class on some hardware and a partial of
`torch.tensor` on other hardware fails only on the former.)",
    .bad = R"(import torch

scale = torch.Tensor(8, dtype=torch.float16)
)",
    .good = R"(import torch

scale = torch.empty(8, dtype=torch.float16)
)",
};

}  // namespace castlint::rules::failing_constructor
