#include "rules/project_terms.h"

#include <fmt/core.h>

#include "base/text.h"

namespace castlint {
namespace {

struct Introduced {
  std::string_view code;
  Version release;
};

// What fixes write, newest first.
constexpr Introduced kIntroduced[] = {
    {"torch.amp.custom_fwd", {2, 4}},
    {"torch.amp.custom_bwd", {2, 4}},
    {"torch.amp.GradScaler", {2, 3}},
    {"torch.amp.autocast", {1, 12}},
    {"torch.finfo", {1, 0}},
    {"dtype", {0, 4}},
    {"device", {0, 4}},
    {".to(", {0, 4}},
    {".new_", {0, 4}},
    {".requires_grad_(", {0, 4}},
    {".detach(", {0, 4}},
    {"torch.empty", {0, 4}},
};
// A project that names no oldest release is taken to have at least this one.
constexpr Version kOldestAssumed{1, 0};

bool is_in_handler(const Node& place) {
  for (const Node* node = &place; node != nullptr; node = node->parent()) {
    if (node->is(NodeKind::Handler)) return true;
  }
  return false;
}

// False when the project may run on a release that lacks what the rewrite writes.
bool check_release(Report& report, const World& world) {
  const Rewrite& rewrite = report.proposal->rewrite;
  const std::string_view written = report.module->source().text(rewrite.node->span);
  const Introduced* needed = std::ranges::find_if(kIntroduced, [&](const Introduced& api) {
    return contains(rewrite.after, api.code) && !contains(written, api.code);
  });
  if (needed == std::end(kIntroduced)) return true;
  const Versions& versions = world.settings.versions;
  // Instructions can show that an old release is in use, but not that none is.
  const VersionRange allowed =
      versions.torch_is_hearsay && versions.torch.all_have(needed->release) ? VersionRange() : versions.torch;
  if (allowed.all_before(needed->release)) return false;
  if (allowed.lowest > Version()) return *allowed.lowest >= needed->release;
  if (needed->release <= kOldestAssumed) return true;
  report.finding.help += fmt::format(" (`{}` needs PyTorch {})", needed->code, needed->release.text());
  if (allowed.known() || world.defaults.tests_version()) report.proposal->safe = false;
  // This may be the very branch that is kept for older releases.
  if (is_in_handler(*rewrite.node)) return false;
  return !world.defaults.tests_version(*report.module);
}

void leave_out_defaults(Proposal& proposal, const Defaults& defaults) {
  Rewrite& rewrite = proposal.rewrite;
  const auto simplify = [&](std::string_view guard, std::string_view plain, const char* assumed) {
    if (!contains(rewrite.after, guard) || contains(rewrite.before, guard)) return;
    rewrite.after = replace_all(rewrite.after, guard, plain);
    if (std::ranges::count(rewrite.assumes, assumed) == 0) rewrite.assumes.emplace_back(assumed);
    proposal.was_safe |= std::exchange(proposal.safe, false);
  };
  if (!defaults.sets_device()) simplify(", device=\"cpu\"", "", "device");
  if (defaults.sets_dtype()) return;
  // Without any dtype, `torch.tensor` would make integers of integers.
  simplify("torch.get_default_dtype()", "torch.float32", "dtype");
}

}  // namespace

void apply_project_terms(Report& report, const World& world) {
  if (!report.proposal || report.module == nullptr) return;
  if (!check_release(report, world)) return report.proposal.reset();
  Proposal& proposal = *report.proposal;
  std::string code = proposal.rewrite.before + " " + proposal.rewrite.after;
  for (const Hole& hole : proposal.rewrite.holes) {
    for (const auto& [before, after] : hole.spec.meanings) code += " " + before;
  }
  if (world.defaults.is_patched(world.module, code)) proposal.safe = false;
  if (world.settings.unsafe_fixes) leave_out_defaults(proposal, world.defaults);
}

}  // namespace castlint
