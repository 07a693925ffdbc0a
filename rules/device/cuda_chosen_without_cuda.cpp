#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "analyzer/python/scopes.h"
#include "analyzer/torch/backends.h"
#include "base/text.h"
#include "rules/device/placement.h"

namespace castlint::rules::cuda_chosen_without_cuda {
namespace {

bool says(const HardwareGuard& guard, const Node* code, std::initializer_list<std::string_view> names) {
  const std::string_view text = code != nullptr ? guard.test.at(*code).text() : "";
  return std::ranges::any_of(names, [&](std::string_view name) { return contains(text, name); });
}

void report_uncalled(const Argument& tested, Site site, Context& context) {
  if (!tested.value->is_external("torch.cuda.is_available") || tested.node == nullptr) return;
  const uint32_t end = tested.node->span.end;
  const bool bare = one_of(tested.node->kind, {NodeKind::Name, NodeKind::Attribute});
  context
      .report(site.at(*tested.node), "with no GPU, this is still true: `is_available` is tested without being called")
      .help("call it")
      .fix(bare ? std::make_shared<Fix>(Fix{.edits = {{{end, end}, "()"}}, .no_numbers = "a missing call"}) : nullptr);
}

// Where the code that an event ran names CUDA.
const Origin* cuda_named(const Event& event) {
  if (event.result == nullptr) return nullptr;
  const Value& value = *event.result;
  if (value.is(Kind::Str))
    return device_kind(value.text) == DeviceKind::Cuda || value.text == "nccl" ? value.origin : nullptr;
  const Origin* origin = value.facts.device == DeviceKind::Cuda ? value.facts.device_origin : nullptr;
  if (event.kind == EventKind::Call && event.name == "cuda" && origin == nullptr) origin = value.origin;
  return first_step(origin);
}

void check_choice(const Event& event, Context& context) {
  const Origin* named = cuda_named(event);
  const Site choice = event.kind == EventKind::Call && event.name == "cuda" ? event.site
                      : named != nullptr                                    ? named->site
                                                                            : Site();
  if (choice.node == nullptr) return;
  for (const HardwareGuard* decided : context.machine().guards) {
    const HardwareGuard& guard = *decided;
    if (guard.taken == nullptr || guard.test.module != choice.module || !guard.taken->span.contains(choice.node->span))
      continue;
    // A guard that also counts GPUs may only be choosing between one and many, unless its other side is the CPU.
    const bool other_is_host = says(guard, guard.other, {"cpu", "gloo"}) && !says(guard, guard.other, {"cuda"});
    const bool direct = choice.node == guard.taken || statement_of(*choice.node).parent() == guard.taken ||
                        guard.taken->kind < NodeKind::Block;
    if ((guard.hardware & kAvailability) == 0 || !direct || says(guard, guard.taken, {"cpu", "gloo", "raise"}))
      continue;
    if (!other_is_host && (guard.hardware != kAvailability || says(guard, guard.other, {"cuda"}))) continue;
    context.report(guard.test, "with no GPU, this guard chooses CUDA")
        .note(choice, "CUDA is chosen here")
        .help("take the CPU's side whenever `torch.cuda.is_available()` is false");
  }
}

// What a helper in a third file chooses for its own use says nothing of the whole program.
bool speaks_for_program(Site test, const Event& call, const Context& context) {
  const Node* function = enclosing_definition(*test.node);
  if (function == nullptr || test.module == call.site.module || test.module == &context.world().module) return true;
  // Nor does a class speak for the script that uses it.
  if (test.unit()->parent >= 0 && call.site.module == &context.world().module) return false;
  const Node& last = function->body().back();
  return statement_of(*test.node).is(NodeKind::Return) || !test.unit()->stores.hashes().empty() ||
         last.is(NodeKind::If) || (last.is(NodeKind::Return) && contains(test.at(last).text(), "device"));
}

void check_query(const Event& call, Context& context) {
  const auto queries = [](const Event& one) {
    return one.kind == EventKind::Call && one.callee->is(Kind::External) && is_cuda_query(one.callee->text);
  };
  // A function that times its work with CUDA events plainly needs one.
  if (!queries(call) || !is_provided_for(context) || call.site.unit()->mentions.has("elapsed_time")) return;
  // One kind of query is a slip, which is reported once for each function. With several, the script plainly needs a
  // GPU.
  if (std::ranges::any_of(context.events(), [&](const Event* other) {
        return queries(*other) && other->reachable &&
               (other->callee->text != call.callee->text ||
                (other->site.unit() == call.site.unit() && other->node().span.begin < call.node().span.begin));
      }))
    return;
  for (const HardwareGuard* decided : context.machine().guards) {
    const HardwareGuard& guard = *decided;
    const bool near = guard.test.module == call.site.module && guard.test.unit() == call.site.unit();
    // A worker that starts by taking its GPU is for no other machine, whatever it asks later.
    if (near && guard.test.node->span.begin > call.node().span.begin) continue;
    const bool provides = near || (says(guard, guard.taken, {"\"cpu\"", "'cpu'", "gloo"}) &&
                                   speaks_for_program(guard.test, call, context));
    // Under a condition of its own, the query may well be protected.
    const bool conditional = call.condition != 0 && std::ranges::count(guard.conditions, call.condition) == 0;
    if ((guard.hardware & kAvailability) == 0 || !provides || conditional) continue;
    context
        .report(call.site,
                fmt::format("with no GPU, `{}` raises, though the code provides for that machine", call.callee->text))
        .note(guard.test, "this guard allows for no GPU")
        .help("call it only when `torch.cuda.is_available()`");
    return;
  }
}

void check(const Event& event, Context& context) {
  if (event.kind == EventKind::Test) return report_uncalled({event.result, &event.node()}, event.site, context);
  if (event.kind == EventKind::Call && !event.arguments.empty() && event.callee->is(Kind::External) &&
      one_of(last_component(event.callee->text), {"skipif", "skipIf", "skipUnless", "bool"})) {
    report_uncalled(event.arguments[0], event.site, context);
  }
  if (context.machine().gpus != 0) return;
  check_choice(event, context);
  if (event.kind == EventKind::Call) check_query(event, context);
}

}  // namespace

extern const Rule kRule{
    .code = "CL303",
    .name = "cuda-chosen-without-cuda",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Test, EventKind::Call, EventKind::Store, EventKind::Return}),
    .per_machine = true,
    .check = check,
    .summary = "Code that provides for a machine without a GPU, and still uses CUDA on it.",
    .explanation =
        R"(Three faults are reported: a hardware guard whose no-GPU side chooses CUDA, `torch.cuda.is_available` tested without
being called, and a query such as `get_device_capability` on the no-GPU path of code that has a guard. Code that
uses CUDA outside any guard, or makes several kinds of query, simply requires a GPU, and is not reported. The fix adds the missing call.)",
    .bad = R"(import torch

device = "cuda" if torch.cuda.is_available else "cpu"
)",
    .good = R"(import torch

device = "cuda" if torch.cuda.is_available() else "cpu"
)",
};

}  // namespace castlint::rules::cuda_chosen_without_cuda
