#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "base/text.h"
#include "rules/open_choices.h"
#include "rules/promotion/dtype_fixes.h"
#include "rules/surroundings.h"

namespace castlint::rules::unsupported_dtype {
namespace {

// Before it, a mask could be uint8, and many of today's dtype checks were not made.
constexpr Version kStrictSince{2, 0};

std::optional<Proposal> widen_operand(const Event& op) {
  const Argument& input = op.culprit;
  if (op.operands.size() != 1 || (op.arguments.size() != 1 && op.op->base_name != "quantile") ||
      input.node == nullptr || !op.node().span.contains(input.node->span) ||
      one_of(op.op->returns, {Returns::Many, Returns::Stateful, Returns::Self, Returns::Other}) ||
      contains(op.op->name, ".nn."))
    return std::nullopt;
  const std::string_view name = op.op->base_name;
  const bool method = op.op->name.starts_with("Tensor.");
  const std::string function = method ? fmt::format("torch.{}", name) : std::string(op.op->name);
  // A float32 result would meet the half tensors around it.
  const bool narrows = name != "numpy" && op.op->result(Dtype::Float32, Dtype::Float32) == Dtype::Float32;
  Proposal proposal{{narrows ? &op.node() : input.node}};
  Rewrite& rewrite = proposal.rewrite;
  const std::string operand = rewrite.hole(*input.node, {.kinds = {"brain"}});
  const std::string wide = as_receiver(operand, op.site, *input.node) + ".float()";
  rewrite.assumes = {"dtype", "device"};
  if (!narrows) {
    rewrite.before = operand;
    rewrite.after = wide;
    rewrite.context = name == "numpy" ? "torch.from_numpy($it.numpy())" : function + "($it).real";
    rewrite.reference =
        replace_all(rewrite.context, "$it", operand + ".double()") + (name == "matrix_rank" ? "" : ".float()");
    return proposal;
  }
  const auto same_dtype = [&](const Value& tensor) { return tensor.facts.dtype == input.value->facts.dtype; };
  const std::string like = is_pure(*input.node) ? operand : neighbour_hole(rewrite, op, same_dtype);
  const Argument* level = name == "quantile" ? op.arguments.find(1, "q") : nullptr;
  if (like.empty() || !op.node().is(NodeKind::Call) ||
      op.node().size != (method ? 1U : 2U) + (level != nullptr ? 1 : 0))
    return std::nullopt;
  const std::string rest = level != nullptr ? rewrite.hole(*level->node, {.literal = "0.9"}) : "";
  const auto call = [&](const std::string& tensor) {
    return method ? fmt::format("{}.{}({})", tensor, name, rest)
                  : fmt::format("{}({}{}{})", function, tensor, rest.empty() ? "" : ", ", rest);
  };
  rewrite.before = call(method ? as_receiver(operand, op.site, *input.node) : operand);
  rewrite.after = fmt::format("{}.to({}.dtype)", call(wide), like);
  rewrite.reference = fmt::format("{}.to({}.dtype)", call(operand + ".double()"), like);
  return proposal;
}

const OpParameter& parameter_of(const Event& op) { return op.op->parameter_at(op.slot); }

// The dtype that the culprit was meant to have, when that is plain.
Dtype wanted_dtype(const Event& op) {
  const Dtype given = op.culprit.value->facts.dtype;
  const auto takes = [&](Dtype dtype) { return op.op->cpu.refuses.takes(op.slot, dtype); };
  if (op.op->returns == Returns::Self && op.slot == 0) return Dtype::Unknown;
  if (!takes(Dtype::Float32) && takes(Dtype::Int64))
    return op.op->base_name.starts_with("bitwise") ? Dtype::Unknown : Dtype::Int64;
  if (!takes(Dtype::Int64) && takes(Dtype::Bool) && !parameter_of(op).operand) return Dtype::Bool;
  if (given == Dtype::Bool && takes(Dtype::Int32) && op.operands.size() == 1) return Dtype::Int32;
  const auto suits = [&](const Argument& other) {
    return other.value == op.culprit.value || other.value->facts.dtype == Dtype::Float32;
  };
  const bool whole =
      category(given) < Category::Float && takes(Dtype::Float32) && std::ranges::all_of(op.operands, suits);
  return whole ? Dtype::Float32 : Dtype::Unknown;
}

// The cast or factory that made this very tensor, when the op uses it as an index, a mask or a label.
const Event* plain_cause(const Event& op) {
  const Value& tensor = *op.culprit.value;
  const Event* maker = tensor.origin != nullptr ? tensor.origin->event : nullptr;
  if (parameter_of(op).operand || maker == nullptr || maker->kind != EventKind::Call || maker->result == nullptr)
    return nullptr;
  const bool same = maker->result->find([&](const Value& option) { return option.id == tensor.id; }) != nullptr;
  return same && maker->site.module == op.site.module && !op.node().span.contains(maker->node().span) ? maker : nullptr;
}

std::string title_of(const OpInfo& op) {
  if (op.base_name == "__getitem__" || op.base_name == "__setitem__") return "indexing";
  return fmt::format("`{}{}`", op.base_name, op.name.ends_with('_') ? "_" : "");
}

std::string reason_of(const Event& op) {
  const std::string_view dtype = name_of(op.culprit.value->facts.dtype);
  if (op.op->base_name == "numpy") return fmt::format("NumPy has no {}", dtype);
  if (op.op->on_cuda == Autocasts::Widest && op.ambient.autocast.on == true && is_half(op.culprit.value->facts.dtype))
    return fmt::format("autocast to {} cannot widen {}", name_of(op.ambient.autocast.dtype), dtype);
  if (ValueRef partner = op.partner.value;
      partner != nullptr && partner->facts.dtype != op.culprit.value->facts.dtype) {
    const std::string_view number = partner->is(Kind::Float) ? "a float" : partner->is(Kind::Int) ? "an int" : "a bool";
    return fmt::format("it does not take {} with {}", dtype,
                       partner->is_number() ? number : name_of(partner->facts.dtype));
  }
  const OpParameter& parameter = parameter_of(op);
  if (op.slot == 0 && parameter.operand) return fmt::format("it does not take {}", dtype);
  return fmt::format("its `{}` cannot be {}", parameter.name, dtype);
}

void report_attention(const Event& load, Context& context) {
  Report& report = context.report(load.site, fmt::format("flash attention raises: it takes only float16 and bfloat16, "
                                                         "and the model runs in {}",
                                                         name_of(load.culprit.value->facts.dtype)));
  note_dtype(report, *load.culprit.value);
  report.help("load the model in bfloat16, or train it with `bf16=True`");
}

void report_fraction(const Event& use, Context& context) {
  const Value& tensor = *use.culprit.value;
  // `/` once kept integers whole.
  if (context.versions().torch.all_before(kStrictSince) || is_for_other_callers(use, tensor.origin)) return;
  Report& report = context.report(use.site, fmt::format("this raises: {} cannot be a float tensor", use.name));
  note_dtype(report, tensor);
  report.help("keep it an integer: give its factory `dtype=torch.long`, or divide with `//`");
}

// Whether the cast is sure to give the values that were meant.
bool keeps_meaning(const Event& op, Dtype wanted) {
  const Value& tensor = *op.culprit.value;
  if (wanted == Dtype::Int64) {
    // A float index may be a mask, and random floats are no ids.
    const Event* made = tensor.origin != nullptr ? creation_of(tensor)->event : nullptr;
    const bool random = made != nullptr && made->name.starts_with("rand") && !made->name.starts_with("randint");
    return tensor.facts.dtype != Dtype::Bool && !random && title_of(*op.op) != "indexing";
  }
  if (wanted != Dtype::Bool || op.culprit.node == nullptr) return true;
  // `~` on integers leaves no zero, so the cast belongs before it.
  const auto inverts = [](const Node& code) {
    bool found = false;
    walk(code, [&](const Node& node) { found = found || (node.is(NodeKind::Unary) && node.op == Op::Invert); });
    return found;
  };
  const Node& mask = *op.culprit.node;
  return !inverts(mask) && std::ranges::none_of(bindings_visible_at(*op.site.module, mask, mask.text()),
                                                [&](const Node* binding) { return inverts(*binding->parent()); });
}

void advise(Report& report, const Event& op) {
  const Dtype given = op.culprit.value->facts.dtype;
  const Dtype wanted = wanted_dtype(op);
  if (is_half(given) && op.op->cpu.refuses.takes(op.slot, Dtype::Float32)) {
    report.help("compute it in float32: call `.float()` first").propose(widen_operand(op));
  } else if (given == Dtype::UInt8 && wanted == Dtype::Float32) {
    report.help("convert it to float32; pixels are usually divided by 255 as well");
  } else if (given == Dtype::Bool && one_of(op.op->base_name, {"sub", "subtract", "neg", "negative"})) {
    report.help("invert a mask with `~`, or cast it to a number first");
  } else if (wanted != Dtype::Unknown) {
    report.help(fmt::format("make it {}, as `.{}()` does", name_of(wanted), info(wanted).method));
    if (keeps_meaning(op, wanted)) report.propose(cast_operand(op, op.culprit, wanted));
  } else {
    const bool in_place = op.op->returns == Returns::Self && op.slot == 0;
    report.help(in_place ? "an op in place cannot change a dtype: skip this tensor, or compute a new one"
                         : "cast it to a dtype that the op takes");
  }
}

// Whether a condition chooses the refused operand among tensors of several dtypes.
bool has_other_dtypes(const Event& op, const Context& context) {
  // A loop takes every element in turn.
  const auto is_test = [&](Literal literal) { return !context.used(std::abs(literal), Use::Several); };
  const Value& refused = *op.culprit.value;
  const auto varies = [&](ValueRef whole) {
    const auto differs = [&](const Value& one) {
      return !one.is(Kind::None) && one.facts.dtype != refused.facts.dtype;
    };
    for (size_t i = 0; whole != nullptr && i < whole->options().size(); ++i) {
      if (whole->options()[i]->id == refused.id && std::ranges::any_of(whole->guard(i).literals(), is_test))
        return whole->find(differs) != nullptr;
    }
    return false;
  };
  return std::ranges::any_of(op.arguments, varies, &Argument::value) ||
         (op.consumer != nullptr && varies(op.consumer->receiver.value));
}

// A branch that allows for some dtype, or that another function takes, does not show that this op is ever given its
// result.
bool is_only_allowed_for(const Event& op, const Context& context) {
  // Nor does a setting that chooses between kinds of layer show which of them is given this.
  ValueRef callee = op.consumer != nullptr ? op.consumer->callee : nullptr;
  const auto is_layer = [&](const Value& one) { return one.is(Kind::Instance) && one.cls == nullptr; };
  if (callee != nullptr && callee->all(is_layer) &&
      !callee->all([&](const Value& one) { return one.text == callee->options()[0]->text; }))
    return true;
  // Nor does a caller's loss show that a branch for another one is taken.
  if (callee != nullptr && is_layer(*callee) && op.node().is(NodeKind::Call) && op.node()[0].is(NodeKind::Name) &&
      is_for_other_callers(op, callee->origin))
    return true;
  const Origin* typed = op.culprit.value->origin;
  if (!op.by_choice || typed == nullptr) return false;
  const auto is_remote = [&](const Origin* made) {
    return made->site.unit() != op.site.unit() && !is_under_test_of(made->site, "none");
  };
  if (condition_of(typed) != 0 && (is_remote(typed) || is_under_test_of(typed->site, "dtype floating_point")))
    return true;
  return op.site.unit()->kind == UnitKind::Function && has_other_dtypes(op, context) &&
         is_remote(creation_of(*op.culprit.value));
}

// Many ops take any dtype where there are no elements, and code mostly skips the others. `cat` and its kin add some.
bool has_no_elements(const Value& tensor, const Context& context) {
  const Origin* placed = tensor.facts.device_origin;
  const Event* maker = placed != nullptr ? placed->event : nullptr;
  const auto is_ours = [&](const Argument& part) { return part.value->facts.device_origin == placed; };
  const auto fills = [&](const Event* op) {
    return op->op != nullptr && std::ranges::any_of(op->op->parameters, &OpParameter::many) &&
           std::ranges::any_of(op->operands, is_ours);
  };
  return maker != nullptr && (maker->calls("torch.zeros") || maker->calls("torch.empty")) && is_empty(maker) &&
         std::ranges::none_of(context.events(), fills);
}

// A function's callers may have autocast on, and its layers then give the half precision that this op needs.
bool may_be_lowered(const Event& op) {
  const Value& tensor = *op.culprit.value;
  return tensor.facts.dtype == Dtype::Float32 && op.op->cuda.refuses.takes(op.slot, Dtype::Float16) &&
         op.partner.value == nullptr && op.in_root().unit()->kind == UnitKind::Function &&
         (tensor.origin == nullptr || creation_of(tensor)->site.unit() != op.site.unit());
}

// All that stand-ins add. What is exported to NumPy is mostly no activation.
bool lacks_half_kernel(const Event& op) {
  return op.op != nullptr && op.slot == 0 && is_half(op.culprit.value->facts.dtype) && op.op->base_name != "numpy" &&
         op.op->result(Dtype::Float32, Dtype::Float32) != Dtype::Unknown;
}

void check(const Event& op, Context& context) {
  if (op.refusal == Refusal::Fraction && !context.scenario().stand_ins) return report_fraction(op, context);
  if (op.refusal != Refusal::Dtype || (context.scenario().stand_ins && !lacks_half_kernel(op))) return;
  if (op.kind == EventKind::Library) return op.name == "flash attention" ? report_attention(op, context) : void();
  const Value& tensor = *op.culprit.value;
  const Dtype dtype = tensor.facts.dtype;
  // A guess shows only that it is some float, or complex.
  const bool any_float = std::ranges::none_of(std::array{Dtype::Float16, Dtype::Float32, Dtype::Complex64},
                                              [&](Dtype wide) { return op.op->cpu.refuses.takes(op.slot, wide); });
  if (!tensor.is(Kind::Tensor) || is_only_allowed_for(op, context) || may_be_lowered(op) ||
      has_no_elements(tensor, context) || (is_for_other_callers(op, tensor.origin) && !lacks_half_kernel(op)) ||
      (tensor.facts.guessed() && !any_float) || context.used(tensor.id, Use::Replaced) ||
      (tensor.origin != nullptr && is_placeholder(*creation_of(tensor))) ||
      (op.by_choice && tensor.origin != nullptr && context.used(tensor.origin->id, Use::CastIfNeeded)) ||
      (!is_float(dtype) && context.versions().torch.all_before(kStrictSince)))
    return;
  const std::string title = title_of(*op.op);
  const std::string_view where = op.refused_on == DeviceKind::Cpu    ? " on the CPU"
                                 : op.refused_on == DeviceKind::Cuda ? " on CUDA"
                                                                     : "";
  const std::string fault = fmt::format("{} raises{}: {}", title, where, reason_of(op));
  const Event* cause = plain_cause(op);
  Report& report =
      cause == nullptr
          ? context.report(op.site, fault)
          : context.report(cause->site, fmt::format("{} is {}, and {}", quoted(cause->site), name_of(dtype), fault));
  if (cause != nullptr) report.note(op.site, fmt::format("{} raises here", title));
  if (cause == nullptr) note_dtype(report, tensor);
  if (tensor.origin != nullptr && op.culprit.node != nullptr && op.culprit.node->is(NodeKind::Name))
    report.note(last_assignment(op, tensor.origin->site, context), "it could be cast here");
  advise(report, op);
}

}  // namespace

extern const Rule kRule{
    .code = "CL407",
    .name = "unsupported-dtype",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Op, EventKind::Library}),
    .stand_ins = StandIns::Also,
    .check = check,
    .summary = "An op is given a dtype that it does not take.",
    .explanation =
        R"(Ids, labels, indices and sizes must be integers, and a mask must be bool. A layer takes no uint8 image, `mean` no integers, `-`
no bool tensor, and an integer tensor no fraction in place. NumPy has no bfloat16, FFT and linear algebra compute in float32
or float64, and flash attention only in half precision. [The op table](ops.md) says what each op takes.

Where the tensor's device is not known, only what both the CPU and CUDA refuse is reported. The finding stands on the cast or
factory that made an index, a mask or a label, and otherwise on the op.)",
    .bad = R"(def export(logits):
    return logits.bfloat16().cpu().numpy()
)",
    .good = R"(def export(logits):
    return logits.bfloat16().cpu().float().numpy()
)",
};

}  // namespace castlint::rules::unsupported_dtype
