#include <fmt/core.h>

#include "analyzer/project/programs.h"
#include "analyzer/python/branches.h"
#include "analyzer/python/references.h"
#include "analyzer/python/scopes.h"
#include "rules/device/cpu_by_default.h"
#include "rules/device/device_fixes.h"
#include "rules/device/twins.h"
#include "rules/promotion/history.h"
#include "rules/surroundings.h"

namespace castlint::rules::not_device_generic {
namespace {

bool is_given_to_numpy(Site op) {
  const Node& user = *op.node->parent();
  return user.is(NodeKind::Call) && imported_path(*op.module, user[0]).starts_with("numpy.");
}

// `get_device()` is -1 on the CPU.
bool is_for_host_tensors(Site op) {
  return any_deciding_test(*op.node, [&](const Node& test, bool outcome) {
    const std::string text = replace_all(op.at(test).text(), " ", "");
    return test.is(NodeKind::Compare) &&
           std::ranges::any_of(words(outcome ? "<0 ==-1" : ">=0 >-1 !=-1"), [&](std::string_view end) {
             return text.ends_with(fmt::format(".get_device(){}", end));
           });
  });
}

// What another function returns only on some path may never get here, unless it is the default for a missing argument.
bool is_far_fetched(const Stranded& stranded, const Event& op) {
  if (is_under_test_of(stranded.site, "is_cuda proxy onnx") || is_for_host_tensors(op.site) ||
      is_given_to_numpy(op.site))
    return true;
  if (stranded.cause != Stranded::Made || is_under_test_of(stranded.site, "none")) return false;
  // A list that a plain function turns into a tensor is mostly one of a transform's settings.
  const Node* data = stranded.maker->arguments.empty() ? nullptr : stranded.maker->arguments[0].node;
  if (stranded.site.unit() == op.site.unit())
    return op.site.unit()->parent < 0 && data != nullptr && data->is(NodeKind::Name) &&
           is_under_test_of(stranded.site, fmt::format("isinstance({0}, type({0})", lowercase(data->text())));
  // Nor does a conversion of whatever is no tensor yet, or a result for no input.
  bool converts = is_under_test_of(stranded.site, "isinstance is_tensor numel");
  for (const CallStack* caller = stranded.maker->stack; caller != nullptr; caller = caller->outer)
    converts = converts || is_under_test_of(caller->call, "isinstance is_tensor");
  const auto is_one_option = [&](const Argument& given) {
    const auto on_cpu = [](const Value& one) { return one.is(Kind::None) || one.facts.device == DeviceKind::Cpu; };
    return given.value != nullptr && !given.value->all(on_cpu) &&
           given.value->find([&](const Value& one) { return one.id == op.culprit.value->id; }) != nullptr;
  };
  const CallStack* call = stranded.maker->stack;
  const bool chosen_here = call != nullptr && call->call.unit() == op.site.unit() && call->event != nullptr &&
                           call->event->condition == stranded.maker->condition;
  if (converts || chosen_here) return converts;
  return std::ranges::any_of(op.arguments, is_one_option) ||
         (op.consumer != nullptr && is_one_option(op.consumer->receiver));
}

// A caller that reads what it gets with `numpy()`, and moves nothing, runs on the CPU.
bool is_called_for_numpy(const Event& op) {
  for (const CallStack* caller = op.stack; caller != nullptr; caller = caller->outer) {
    const NameSet& said = caller->call.unit()->mentions;
    if (said.has("numpy") && !said.has("cpu") && !said.has("to") && !said.has("device")) return true;
  }
  return false;
}

// In `table[index].to(device)`, the author knows that the index comes on the CPU, unless that is the index's device.
bool is_moved_afterwards(const Event& op) {
  const Node& member = *op.node().parent();
  if (!op.node().is(NodeKind::Subscript) || !member.is(NodeKind::Attribute) || member.text() != "to") return false;
  const Node& call = *member.parent();
  return call.is(NodeKind::Call) && call.size == 2 && call[1].is(NodeKind::Name);
}

void check_export(const Event& event, Context& context) {
  const Origin* placed = event.culprit.value->facts.device_origin;
  // Callers mostly move what they hand to such a function, but nobody moves what a module computes.
  if (event.culprit.value->facts.device_certainty != Certainty::StandIn || placed == nullptr ||
      placed->site.node->is(NodeKind::Parameter) || event.stack != nullptr || is_cpu_code(context) ||
      is_building(event) || is_under_test_of(event.site, "cuda cpu device gpu"))
    return;
  // A flag may be there to move it.
  const auto is_sometimes_moved = [&](const Event* call) {
    return call->kind == EventKind::Call && call->site.node == event.site.node &&
           call->receiver.value->find([](const Value& one) { return one.facts.device == DeviceKind::Cpu; }) != nullptr;
  };
  if (std::ranges::any_of(context.events(), is_sometimes_moved)) return;
  context.report(event.site, "`numpy` raises unless this tensor is on the CPU, and nothing puts it there")
      .note(placed, "it has the device of this")
      .help("call `.cpu()` first")
      .propose(bring_to_host(event));
}

// A layer that a method builds for itself is no part of any model, so nobody moves it.
bool is_built_on_the_way(const Stranded& stranded, const Event& op, const Context& context) {
  if (stranded.cause != Stranded::Model || !context.scenario().stand_ins || stranded.site.unit()->parent < 0 ||
      stranded.site.unit()->name == "__init__" || !one_of(stranded.maker->callee->kind, {Kind::Class, Kind::External}))
    return false;
  if (stranded.site.node->parent()->is(NodeKind::Assign) && (*stranded.site.node->parent())[0].is(NodeKind::Attribute))
    return false;
  if (is_ever_moved(stranded.site, context)) return false;
  // One that is built from tensors may follow them.
  const auto is_placed = [](const Argument& given) {
    return given.value->find([](const Value& one) { return one.facts.device_origin != nullptr; }) != nullptr;
  };
  bool used_there = op.site.unit() == stranded.site.unit();
  for (const CallStack* caller = op.stack; caller != nullptr; caller = caller->outer)
    used_there = used_there || caller->call.unit() == stranded.site.unit();
  const Origin* other = op.partner.value->facts.device_origin;
  return used_there && std::ranges::none_of(stranded.maker->arguments, is_placed) && other != nullptr &&
         other->site.node->is(NodeKind::Parameter);
}

// An application has all its callers, so a branch that an unknown argument chooses may be one that none takes.
bool is_left_to_callers(const Stranded& stranded, const Context& context) {
  const Node* function = enclosing_definition(*stranded.site.node);
  const CallStack* call = stranded.maker->stack;
  const bool decided =
      stranded.maker->condition == (call != nullptr && call->event != nullptr ? call->event->condition : 0);
  if (!context.world().is_application() || decided || function == nullptr || !function->is(NodeKind::Function))
    return false;
  return std::ranges::any_of(function->parameters(), [&](const Node& parameter) {
    return is_under_test_of_name(stranded.site, parameter.text());
  });
}

void check(const Event& event, Context& context) {
  if (!one_of(event.kind, {EventKind::Op, EventKind::Library})) return check_twins(event, context);
  if (event.kind == EventKind::Library && event.refusal == Refusal::NotOnHost) return check_export(event, context);
  if (event.kind == EventKind::Op) check_callers(event, context);
  const std::optional<Stranded> stranded = stranded_by(event, context);
  if (!stranded || !stranded->by_stand_in) return;
  // Only a tensor that is on the CPU by default: one that was put there is the author's choice.
  const bool unplaced = !event.ambient.host_model &&
                        one_of(stranded->cause, {Stranded::Made, Stranded::PlainAttribute}) &&
                        event.culprit.value->facts.role == Role::Plain && is_made_by_default(stranded->maker);
  if ((!unplaced && !is_built_on_the_way(*stranded, event, context)) || is_far_fetched(*stranded, event) ||
      (stranded->site.unit() != event.site.unit() && (has_own_move(event.site) || has_own_move(stranded->site))) ||
      stranded->site.unit()->name.starts_with("test") || (context.scenario().stand_ins && is_cpu_code(context)))
    return;
  // An example is no library, and an export runs on the CPU.
  if (is_building(event) || lies_under(*stranded->site.module, "/example /export onnx", context) ||
      contains(event.in_root().unit()->name, "onnx"))
    return;
  const Origin* other = event.partner.value->facts.device_origin;
  const bool of_weights = other == nullptr || !other->site.node->is(NodeKind::Parameter);
  // A model that a function is only now building has not been moved yet.
  if (of_weights && !is_named_by_user(event.partner.value->facts) && event.site.unit()->name == "__init__" &&
      event.in_root().unit()->parent < 0)
    return;
  if (other != nullptr && first_step(other)->site.node->is(NodeKind::Parameter) &&
      (may_be_given_host_tensors(event, context) || is_moved_afterwards(event)))
    return;
  if (is_named_by_user(event.partner.value->facts) &&
      (is_under_test_of(event.site, "dev cpu cuda gpu") || is_ever_moved(stranded->site, context)))
    return;
  if (is_called_for_numpy(event) || is_left_to_callers(*stranded, context)) return;
  report_stranded(*stranded, event, context)
      .note(last_assignment(event, stranded->site, context), "it could also be moved here")
      .rests_on(Certainty::StandIn)
      .standing = of_weights || event.stack != nullptr ? Standing::Called : Standing::Alone;
}

// A framework may choose a GPU by itself.
bool concerns(const Finding& warning, const Programs& programs) {
  return programs.configure("cuda") ||
         programs.mention_around(warning.location.file->path(),
                                 "cuda mps xpu npu nccl --device accelerator set_default_device device_map Accelerator "
                                 "Trainer Seq2SeqTrainer LightningCLI Fabric Runner deepspeed instantiate");
}

}  // namespace

extern const Rule kRule{
    .code = "CL311",
    .name = "not-device-generic",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Op, EventKind::Library, EventKind::Collective, EventKind::Return, EventKind::Call}),
    .stand_ins = StandIns::Also,
    .check = check,
    .concerns = concerns,
    .summary = "Library code that works only on the CPU.",
    .explanation =
        R"(A function makes a tensor without `device=`, and combines it with a tensor that it was given, with a module's weights or
with what they computed. That raises for a user on a GPU, whether or not the project itself uses one. So do `numpy()` on
what a module computes, and a layer that `forward` builds for itself. A CPU tensor is also reported where it is returned, sent
to other ranks or given to a layer, in the place of one that follows the input. Code that the project's own programs run on the CPU
is not reported, unless they are only its tests and examples. Nor is an application's program that never speaks of a device.)",
    .bad = R"(import torch


class Shifted(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.proj = torch.nn.Linear(8, 8)

    def forward(self, x):
        return self.proj(x + torch.ones(8))
)",
    .good = R"(import torch


class Shifted(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.proj = torch.nn.Linear(8, 8)

    def forward(self, x):
        return self.proj(x + torch.ones(8, device=x.device))
)",
};

}  // namespace castlint::rules::not_device_generic
