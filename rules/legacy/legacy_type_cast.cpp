#include <fmt/core.h>

#include "analyzer/python/branches.h"
#include "base/text.h"
#include "rules/legacy/class_target.h"
#include "rules/surroundings.h"

namespace castlint::rules::legacy_type_cast {
namespace {

bool names_class(const Value& value) {
  return value.is(Kind::LegacyType) || value.is(Kind::TypeName) ||
         (value.is_constant(Kind::Str) && legacy_class(value.text));
}

bool stays_on_host(ValueRef tensor) {
  return tensor->all([](const Value& option) {
    return option.loaded || (option.facts.device == DeviceKind::Cpu && !option.assumed());
  });
}

// By an op, or by a method that castlint knows and that modules lack.
bool uses_as_tensor(const Event& use, const Value& subject) {
  const auto is_it = [&](const Argument& given) {
    return given.value != nullptr &&
           given.value->find([&](const Value& one) { return one.id == subject.id; }) != nullptr;
  };
  const bool known = use.kind == EventKind::Op ? std::ranges::any_of(use.operands, is_it)
                                               : use.kind == EventKind::Call && is_it(use.receiver) &&
                                                     use.result != nullptr && !use.result->is(Kind::Unknown);
  return known && (!use.node().is(NodeKind::Call) ||
                   !one_of(use.node()[0].text(), {"type", "to", "cuda", "cpu", "float", "half", "double", "bfloat16",
                                                  "parameters", "named_parameters"}));
}

bool runs_whenever(const Event& use, const Event& call) {
  const auto is_its_own = [&](const Node& test, bool outcome) {
    const auto is_same = [&](const Node& other, bool side) { return &other == &test && side == outcome; };
    return !test.parent()->is(NodeKind::Assert) && !any_deciding_test(call.node(), is_same);
  };
  const auto may_be_skipped = [&](Site site) { return is_in_try(site) || any_deciding_test(*site.node, is_its_own); };
  for (const CallStack* caller = use.stack; caller != nullptr; caller = caller->outer) {
    if (may_be_skipped(caller->call)) return false;
  }
  return !may_be_skipped(use.site);
}

// A module has `type` too, which unlike its `to` casts integer buffers. So a use that only a tensor allows proves
// nothing in a branch that this call is not in, nor where it may be tried in vain.
bool is_used_only_in_some_cases(const Event& call, const Context& context) {
  ValueRef receiver = call.receiver.value->find(
      [](const Value& one) { return !one.loaded && (one.is(Kind::Unknown) || one.facts.maybe_module); });
  if (receiver == nullptr) return false;
  bool in_some = false;
  for (const Event* use : context.events()) {
    if (!uses_as_tensor(*use, *receiver)) continue;
    if (runs_whenever(*use, call)) return false;
    in_some = true;
  }
  return in_some;
}

std::optional<Proposal> rewrite_cast(const Event& call, const Argument& type, const Context& context) {
  ValueRef receiver = call.receiver.value;
  const Argument* blocking = call.arguments.find(1, "non_blocking");
  if (receiver->find(Kind::Instance) != nullptr || call.arguments.size() != (blocking != nullptr ? 2 : 1))
    return std::nullopt;
  const bool tensor =
      (tensor_proof(receiver, context) == Proof::Proved && !is_used_only_in_some_cases(call, context)) ||
      (call.consumer != nullptr && call.consumer->calls("torch.autograd.Variable"));
  Proposal proposal{{&call.node()}, tensor};
  Rewrite& rewrite = proposal.rewrite;
  const std::string subject = tensor_hole(rewrite, call.receiver);
  std::vector<std::string> before{type.keyword.empty() ? "" : "dtype="};
  std::vector<std::string> after;
  if (type.value->is(Kind::TypeName)) {
    if (type.producer == nullptr || type.producer->name != "type") return std::nullopt;
    after = {tensor_hole(rewrite, type.producer->receiver)};
    before[0] += after[0] + ".type()";
    proposal.safe = proposal.safe && stays_on_host(type.value->inner);
  } else {
    const std::optional<ClassTarget> target = class_target(call.site.at(*type.node), type.value, context, proposal);
    if (!target || target->device.empty()) return std::nullopt;
    before[0] += target->before;
    after = {target->device, target->dtype.empty() ? "torch.get_default_dtype()" : target->dtype};
    // A tensor that is already on a GPU stays on that one, where `to("cuda")` brings it to the current one.
    proposal.safe = proposal.safe && (!target->cuda || stays_on_host(receiver));
  }
  rewrite.assumes.emplace_back("gpu");
  if (blocking != nullptr) {
    after.push_back("non_blocking=" + hole(rewrite, call.site, *blocking->node, "bool"));
    before.push_back(after.back());
  }
  rewrite.before = call_source(subject + ".type", before);
  rewrite.after = call_source(subject + ".to", after);
  return proposal;
}

void check(const Event& call, Context& context) {
  const Argument* type = call.name == "type" ? call.arguments.find(0, "dtype") : nullptr;
  ValueRef legacy = type != nullptr ? type->value->find(names_class) : nullptr;
  if (legacy == nullptr || call.callee->find(Kind::Function) != nullptr || call.callee->is(Kind::External)) return;
  // Other things have a `type()` as well.
  if (legacy->is(Kind::TypeName) && !legacy->inner->is(Kind::Tensor) && !legacy->inner->is(Kind::Unknown)) return;
  Report& report = context.report(
      call.site, fmt::format("`.type()` is given the legacy type {}, which sets the device as well as the dtype",
                             quoted(call.site.at(*type->node))));
  report.note(legacy->origin, "the type is chosen here");
  report.veto = call.receiver.value->find(Kind::Instance) != nullptr;
  report.help(report.veto
                  ? "use `.to(device, dtype)`, and cast any integer buffers yourself: `Module.type` converts them too"
                  : "use `.to(device, dtype)`");
  report.propose(rewrite_cast(call, *type, context));
}

}  // namespace

extern const Rule kRule{
    .code = "CL102",
    .name = "legacy-type-cast",
    .severity = Severity::Warning,
    .fixes = Fixes::SafeWhereProved,
    .reads_dead_code = true,
    .events = on({EventKind::Call}),
    .check = check,
    .summary = "`x.type(...)` given a legacy class, its name, or `y.type()`.",
    .explanation =
        R"(A legacy type names a device too, so `x.type(torch.FloatTensor)` silently moves a GPU tensor to the CPU.
`x.type(torch.float32)` is not legacy.

The fix keeps the move. It is safe when `x` is proved to be a tensor, because `Module.type` also converts integer
buffers. For a CUDA type, `x` must also come from the CPU: `type` leaves a tensor on the GPU that it is on, and
`to("cuda")` brings it to the current one.)",
    .bad = R"(import torch

mask = (torch.rand(4) > 0.5).type(torch.FloatTensor)
)",
    .good = R"(import torch

mask = (torch.rand(4) > 0.5).to("cpu", torch.float32)
)",
};

}  // namespace castlint::rules::legacy_type_cast
