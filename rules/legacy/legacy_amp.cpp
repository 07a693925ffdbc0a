#include <fmt/core.h>

#include "base/text.h"
#include "rules/templates.h"

namespace castlint::rules::legacy_amp {
namespace {

std::string_view kinds_of(std::string_view parameter) {
  if (one_of(parameter, {"enabled", "cache_enabled"})) return "bool";
  if (one_of(parameter, {"dtype", "cast_inputs"})) return "half-dtype";
  return one_of(parameter, {"init_scale", "growth_factor", "growth_interval"}) ? "above-one"
         : parameter == "backoff_factor"                                       ? "fraction"
                                                                               : "";
}

std::optional<Proposal> rewrite_amp(const Event& call, const LegacyAmp& legacy, const Context& context) {
  const std::string_view name = last_component(legacy.path);
  const bool decorator = name.starts_with("custom_");
  if (call.indirect && !call.node().parent()->parent()->is(NodeKind::Function)) return std::nullopt;
  Proposal proposal{{&call.node()}, decorator || !context.world().defaults.holds_amp_class()};
  Rewrite& rewrite = proposal.rewrite;
  std::vector<std::string> before;
  std::vector<std::string> after{fmt::format("{}\"{}\"", decorator ? "device_type=" : "", legacy.device)};
  const std::vector<std::string_view> parameters = words(legacy.parameters);
  for (const Argument& given : call.indirect ? Arguments() : call.arguments) {
    // The successor takes the device first, so what was positional goes by name.
    const std::string_view parameter =
        given.positional() && before.size() < parameters.size() ? parameters[before.size()] : given.keyword;
    if (kinds_of(parameter).empty() || given.value->find(Kind::Str) != nullptr) return std::nullopt;
    const std::string placeholder = hole(rewrite, call.site, *given.node, std::string(kinds_of(parameter)), true);
    after.push_back(fmt::format("{}={}", parameter, placeholder));
    before.push_back(given.positional() ? placeholder : after.back());
  }
  // The old form sets its dtype and its cache, even when it is off; the new one keeps what it finds.
  if (name == "autocast") {
    const Argument* enabled = call.arguments.find(0, "enabled");
    const bool off = enabled != nullptr && enabled->node != nullptr && enabled->node->is(NodeKind::False);
    // Only an autocast inside it would notice the dtype of one that is off.
    if (off && context.world().settings.unsafe_fixes) {
      proposal.safe = false;
      rewrite.assumes.emplace_back("autocast");
    } else if (call.arguments.find(1, "dtype") == nullptr) {
      after.push_back(fmt::format("dtype=torch.{}", legacy.default_dtype));
    }
    if (context.world().defaults.sets_autocast_cache() && call.arguments.find(2, "cache_enabled") == nullptr)
      after.emplace_back("cache_enabled=True");
  }
  rewrite.before = call.indirect ? std::string(legacy.path) : call_source(legacy.path, before);
  rewrite.after = call_source(fmt::format("torch.amp.{}", name), after);
  return proposal;
}

void check(const Event& call, Context& context) {
  ValueRef old = call.callee->find(
      [](const Value& option) { return option.is(Kind::External) && castlint::legacy_amp(option.text) != nullptr; });
  const LegacyAmp* legacy = old != nullptr ? castlint::legacy_amp(old->text) : nullptr;
  // Code that chooses between the old form and the new one already knows.
  const auto successor = [](const Value& option) {
    return option.is_external("torch.autocast") || option.text.starts_with("torch.amp.") || option.is(Kind::Partial);
  };
  if (legacy == nullptr || call.callee->find(successor) != nullptr ||
      !context.versions().torch.all_have(legacy->successor_since))
    return;
  context.report(call.site, fmt::format("`{}` is deprecated", legacy->path))
      .help(fmt::format("use `torch.amp.{}` with the device type \"{}\"", last_component(legacy->path), legacy->device))
      .propose(call.general && old == call.callee ? rewrite_amp(call, *legacy, context) : std::nullopt);
}

}  // namespace

extern const Rule kRule{
    .code = "CL106",
    .name = "legacy-amp",
    .severity = Severity::Warning,
    .fixes = Fixes::SafeWhereProved,
    .reads_dead_code = true,
    .aliases = "TOR101 TOR103",
    .events = on({EventKind::Call}),
    .calls = Calls::OfLibraries,
    .check = check,
    .summary = "`autocast`, `GradScaler`, `custom_fwd` or `custom_bwd` from `torch.cuda.amp` or `torch.cpu.amp`.",
    .explanation =
        R"(They are deprecated in favour of `torch.amp`. Each is reported only when every PyTorch release that the
project allows has its successor: 1.12 for `autocast`, 2.3 for `GradScaler` and 2.4 for the decorators.

The successors take the device type first, so the fix names the arguments that were positional. It also writes the dtype,
which the new `autocast` would otherwise take from an enclosing one. Where the project pins no release, the fix is safe only
if nothing in it tests PyTorch's version.)",
    .bad = R"(import torch

with torch.cuda.amp.autocast(False):
    pass
)",
    .good = R"(import torch

with torch.amp.autocast("cuda", enabled=False):
    pass
)",
};

}  // namespace castlint::rules::legacy_amp
