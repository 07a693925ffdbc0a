#include "rules/device/amp_slots.h"

#include <fmt/core.h>

#include "base/text.h"
#include "rules/templates.h"

namespace castlint {
namespace {

bool is_switch(const Argument& given) {
  if (!given.value->opaque() || given.node == nullptr) return given.value->all(Kind::Bool);
  const std::string name = lowercase(given.node->text());
  return !given.node->is(NodeKind::Call) &&
         (one_of(name, {"amp", "fp16", "enabled", "mixed_precision"}) || name.ends_with("use_amp") ||
          name.ends_with("use_fp16") || name.ends_with("enable_amp") || name.ends_with("amp_enabled"));
}

// The whole call, written again with its last argument, and at most a device type before it.
std::optional<Proposal> rewrite(const Event& call, const char* kinds, const std::string& before,
                                const std::string& after) {
  const size_t holes = contains(before, "$b") ? 2 : 1;
  if (call.arguments.size() != holes || call.arguments.spread()) return std::nullopt;
  Proposal proposal{{&call.node(), before, after}};
  if (holes == 2) hole(proposal.rewrite, call.site, *call.arguments[0].node, "device-type");
  hole(proposal.rewrite, call.site, *call.arguments[holes - 1].node, kinds);
  proposal.rewrite.reference = after;
  return proposal;
}

}  // namespace

bool check_amp_slots(const Event& call, Context& context) {
  const std::string_view path = call.callee->text;
  const Argument* first = call.arguments.find(0);
  const Argument* second = call.arguments.find(1);
  const auto report = [&](std::string_view fault, std::string help, std::optional<Proposal> proposal) {
    context.report(call.site, fmt::format("on any machine, {}", fault))
        .help(std::move(help))
        .propose(std::move(proposal));
    return true;
  };
  const bool legacy = legacy_amp(path) != nullptr && one_of(last_component(path), {"autocast", "GradScaler"});
  for (const char* keyword : {"device_type", "device"}) {
    const bool refused =
        legacy || path == (keyword == std::string_view("device") ? "torch.autocast" : "torch.amp.GradScaler");
    if (refused && call.arguments.named(keyword) != nullptr) {
      return report(fmt::format("this raises: `{}` has no parameter `{}`", path, keyword),
                    "use the class in `torch.amp`, with the device type first", std::nullopt);
    }
  }
  if (path == "torch.amp.GradScaler" && first != nullptr && is_switch(*first)) {
    return report("this flag is taken for the device, and the scaler is always on", "pass it as `enabled=`",
                  rewrite(call, "bool", "torch.amp.GradScaler($a)", "torch.amp.GradScaler(enabled=$a)"));
  }
  if (path == "torch.cuda.amp.GradScaler" && first != nullptr) {
    if (first->value->all([](const Value& option) { return one_of(option.kind, {Kind::Str, Kind::Device}); })) {
      const bool has_successor = context.versions().torch.all_have(legacy_amp(path)->successor_since);
      return report("this class takes no device, so the device becomes the initial scale",
                    "use `torch.amp.GradScaler`, or leave the device out",
                    has_successor
                        ? rewrite(call, "cuda-type", "torch.cuda.amp.GradScaler($a)", "torch.amp.GradScaler($a)")
                        : std::nullopt);
    }
    if (is_switch(*first)) {
      return report("this flag is taken for the initial scale, and the scaler is always on", "pass it as `enabled=`",
                    rewrite(call, "bool", "torch.cuda.amp.GradScaler($a)", "torch.cuda.amp.GradScaler(enabled=$a)"));
    }
  }
  if (path == "torch.cuda.amp.autocast" && first != nullptr && first->value->all(Kind::Dtype)) {
    return report("this dtype is taken for `enabled`, and does not choose the precision", "pass it as `dtype=`",
                  rewrite(call, "half-dtype", "torch.cuda.amp.autocast($a)", "torch.cuda.amp.autocast(dtype=$a)"));
  }
  if (path == "torch.autocast" && second != nullptr && is_switch(*second)) {
    return report("this flag is taken for the dtype", "pass it as `enabled=`",
                  rewrite(call, "bool", "torch.amp.autocast($a, $b)", "torch.amp.autocast($a, enabled=$b)"));
  }
  return false;
}

}  // namespace castlint
