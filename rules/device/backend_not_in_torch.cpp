#include <fmt/core.h>

#include "base/text.h"
#include "rules/report.h"
#include "rules/surroundings.h"

namespace castlint::rules::backend_not_in_torch {
namespace {

// Each is added to `torch` by a package of its maker's.
constexpr std::pair<std::string_view, std::string_view> kPlugIns[] = {
    {"npu", "torch_npu"},   {"mlu", "torch_mlu"}, {"musa", "torch_musa"},
    {"sdaa", "torch_sdaa"}, {"gcu", "torch_gcu"}, {"hpu", "habana_frameworks"},
};

// The question is itself a clause of a search for a device, which no other test leads to but those for other devices.
bool is_step_of_search(Site call, std::string_view backend) {
  const Node& choice = *call.node->parent();
  const bool is_test = choice.is(NodeKind::If) || (choice.is(NodeKind::Conditional) && call.node == &choice[1]);
  if (!is_test || is_under_test_of(call, backend) || is_in_try(call)) return false;
  const Node* statement = &choice;
  while (!statement->parent()->is(NodeKind::Block)) statement = statement->parent();
  for (const Node* outer = statement->parent(); outer != nullptr; outer = outer->parent()) {
    if (one_of(outer->kind, {NodeKind::Match, NodeKind::With})) return false;
    if (outer->is(NodeKind::If) && !contains(call.at((*outer)[0]).text(), "cuda")) return false;
  }
  return call.unit()->mentions.has("cuda");
}

// Code that imports the plug-in is written for that hardware.
bool is_imported(std::string_view package, const Module& module, const Project& project) {
  Footprint::lose_track();
  return module.mentions(package) ||
         std::ranges::any_of(project.imports_of(module), [&](const Module* other) { return other->mentions(package); });
}

void check(const Event& call, Context& context) {
  if (call.name != "is_available" || !call.general || !call.callee->is(Kind::External)) return;
  for (const auto& [backend, package] : kPlugIns) {
    if (call.callee->text != fmt::format("torch.{}.is_available", backend) || !is_step_of_search(call.site, backend) ||
        is_imported(package, *call.site.module, context.world().project))
      continue;
    context
        .report(call.site, fmt::format("without `{}`, this raises: PyTorch itself has no `torch.{}`", package, backend))
        .help(fmt::format("ask `hasattr(torch, \"{}\")` first", backend));
  }
}

}  // namespace

extern const Rule kRule{
    .code = "CL318",
    .name = "backend-not-in-torch",
    .severity = Severity::Error,
    .events = on({EventKind::Call}),
    .calls = Calls::OfLibraries,
    .check = check,
    .summary = "A search for a device asks a backend that only a plug-in adds to `torch`.",
    .explanation =
        R"(`torch.npu`, `torch.mlu`, `torch.musa`, `torch.sdaa`, `torch.gcu` and `torch.hpu` exist only where their makers' packages are
installed. Elsewhere `is_available()` does not give False but raises AttributeError, so the fallback behind it is never reached.)",
    .bad = R"(import torch

device = "cuda" if torch.cuda.is_available() else "npu" if torch.npu.is_available() else "cpu"
)",
    .good = R"(import torch

has_npu = hasattr(torch, "npu") and torch.npu.is_available()
device = "cuda" if torch.cuda.is_available() else "npu" if has_npu else "cpu"
)",
};

}  // namespace castlint::rules::backend_not_in_torch
