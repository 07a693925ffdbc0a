#include <fmt/core.h>

#include "analyzer/project/programs.h"
#include "analyzer/python/references.h"
#include "analyzer/python/scopes.h"
#include "base/text.h"
#include "rules/report.h"
#include "rules/surroundings.h"

namespace castlint::rules::hard_coded_device {
namespace {

// The expression that says where a call puts its result, if it is `to` or takes `device=`.
const Node* target_of(const Node& call) {
  if (!call.is(NodeKind::Call)) return nullptr;
  for (const Node& given : call.children().subspan(1)) {
    if (given.is(NodeKind::Keyword) && given.text() == "device") return &given[0];
  }
  return call[0].is(NodeKind::Attribute) && call[0].text() == "to" && call.size > 1 ? &call[1] : nullptr;
}

bool names_gpu(const Event& call) {
  const Node* target = target_of(call.node());
  if (target == nullptr) return call.name == "cuda" && call.arguments.empty();
  return target->is(NodeKind::String) && one_of(target->text(), {"cuda", "cuda:0"});
}

// A call of the same function that puts something on the device that the function was given, and that may not be CUDA.
const Node* follower(Site site, const Node& function) {
  const auto given = std::ranges::find(function.parameters(), "device", &Node::text);
  const std::optional<References> device =
      given != function.parameters().end() ? find_references(*site.module, (*given)[0]) : std::nullopt;
  if (!device || device->bindings.size() != 1) return nullptr;
  for (const Node* use : device->uses) {
    const Node* call = use->parent()->is(NodeKind::Keyword) ? use->parent()->parent() : use->parent();
    const bool places = target_of(*call) == use &&
                        ((*call)[0].text() == "to" || imported_path(*site.module, (*call)[0]).starts_with("torch."));
    if (places && !call->span.contains(site.node->span)) return call;
  }
  return nullptr;
}

// An application has all its callers, so one of them has to ask for another device.
bool may_be_asked_otherwise(const Event& call, const Context& context) {
  if (!context.world().is_application()) return call.general;
  const Node* function = enclosing_definition(call.node());
  if (call.stack == nullptr || call.stack->event == nullptr || function == nullptr || !function->is(NodeKind::Function))
    return false;
  std::span<const Node> parameters = function->parameters();
  if (!parameters.empty() && one_of(parameters[0].text(), {"self", "cls"})) parameters = parameters.subspan(1);
  const Arguments& arguments = call.stack->event->arguments;
  ValueRef given = arguments.value(std::ranges::find(parameters, "device", &Node::text) - parameters.begin(), "device");
  const auto is_first_gpu = [](const Value& one) {
    return one.known && (one.is(Kind::Str) ? one_of(one.text, {"cuda", "cuda:0"})
                                           : one.facts.device == DeviceKind::Cuda && one.facts.gpu <= 0);
  };
  return given != nullptr ? !given->all(is_first_gpu) : arguments.spread();
}

bool is_hard_coded(const Event& call, const Context& context) {
  return !call.indirect && call.reachable && call.node().is(NodeKind::Call) && names_gpu(call) &&
         may_be_asked_otherwise(call, context) && !is_under_test_of(call.site, "cuda gpu device cpu");
}

// `device = wanted if torch.cuda.is_available() else "cpu"`, and then `.to(wanted)`.
void check_fallback(const Event& call, Context& context) {
  const Node* target = call.general && !call.indirect ? target_of(call.node()) : nullptr;
  if (target == nullptr || !one_of(target->kind, {NodeKind::Name, NodeKind::Attribute}) ||
      !call.site.module->mentions("is_available"))
    return;
  const std::string_view wanted = call.site.at(*target).text();
  for (const Event* store : context.events()) {
    if (store == &call) break;
    if (store->kind != EventKind::Store || store->stack != nullptr || !store->node().parent()->is(NodeKind::Assign))
      continue;
    const Node& value = store->node().parent()->back();
    const Node& choice = value.is(NodeKind::Call) && value.size == 2 && value[0].text() == "device" ? value[1] : value;
    if (!choice.is(NodeKind::Conditional) || choice[2].text() != "cpu" || store->site.at(choice[0]).text() != wanted ||
        store->site.at(choice[1]).text() != "torch.cuda.is_available()" ||
        is_under_test_of(call.site, "cuda gpu device cpu"))
      continue;
    const auto rebinds = [&](const Event* other) {
      return other->kind == EventKind::Store && other->stack == nullptr && other->site.text() == wanted &&
             other->node().span.begin >= store->node().parent()->span.begin;
    };
    if (std::ranges::any_of(context.events(), rebinds)) continue;
    context.report(call.site.at(*target), "this is the device that was asked for, not the one that allows for no GPU")
        .note(store->site, "the CPU takes its place here")
        .help(fmt::format("use `{}` here", store->site.text()));
  }
}

void check(const Event& call, Context& context) {
  check_fallback(call, context);
  if (!is_hard_coded(call, context) || !call.site.unit()->mentions.has("device")) return;
  const Node* function = enclosing_definition(call.node());
  if (function == nullptr || !function->is(NodeKind::Function) || contains(function->text(), "test")) return;
  // One finding for each function.
  const auto first = std::ranges::find_if(context.events(), [&](const Event* other) {
    return other->kind == EventKind::Call && is_hard_coded(*other, context) &&
           enclosing_definition(other->node()) == function;
  });
  if (*first != &call) return;
  if (const Node* ignored = unread_parameter(call.site, "device")) {
    context.report(call.site, "this goes to CUDA, whatever `device` the caller gives")
        .note(call.site.at(*ignored), "this parameter is never read")
        .help("use `device` here");
  } else if (const Node* other = follower(call.site, *function)) {
    context.report(call.site, "this goes to CUDA, though the function otherwise follows the `device` that it is given")
        .note(call.site.at(*other), "`device` is followed here")
        .help("use `device` here too");
  }
}

// Somebody has to be able to ask for another device.
bool concerns(const Finding& warning, const Programs& programs) {
  return programs.mention_around(warning.location.file->path(), "--device is_available");
}

}  // namespace

extern const Rule kRule{
    .code = "CL315",
    .name = "hard-coded-device",
    .severity = Severity::Warning,
    .events = on({EventKind::Call}),
    .check = check,
    .concerns = concerns,
    .summary = "`.cuda()` or \"cuda\" in a function that is given a `device`.",
    .explanation =
        R"(The function takes a `device`, and either follows it elsewhere or never reads it. It fails for a caller that gives it the CPU
or a second GPU. So does one that falls back to the CPU, and then uses the device that was asked for. Code under a test of the
device is not reported.)",
    .bad = R"(import torch


def masked(x, device):
    return x.to(device) * torch.ones(8).cuda()
)",
    .good = R"(import torch


def masked(x, device):
    return x.to(device) * torch.ones(8, device=device)
)",
};

}  // namespace castlint::rules::hard_coded_device
