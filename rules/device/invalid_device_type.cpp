#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "base/text.h"
#include "rules/device/amp_slots.h"
#include "rules/device/placement.h"
#include "rules/templates.h"

namespace castlint::rules::invalid_device_type {
namespace {

// Replaces the argument. The validator puts both sides into autocast.
Proposal replace(const Argument& type, const std::string& before, const std::string& after, const char* meant) {
  Proposal proposal{{type.node, before, after}};
  proposal.rewrite.context = "torch.amp.autocast($it)";
  proposal.rewrite.reference = fmt::format("torch.amp.autocast({})", meant);
  return proposal;
}

std::optional<Proposal> drop_index(const Event& call, const Argument& type, DeviceKind kind) {
  const std::string name(device_name(kind));
  if (name.empty() || type.node == nullptr) return std::nullopt;
  Proposal proposal{{type.node}, type.value->all(Kind::Str) && type.value->proved()};
  Rewrite& rewrite = proposal.rewrite;
  rewrite.context = "torch.amp.autocast($it)";
  const auto plain = [](const Node& piece) { return piece.is(NodeKind::String) || piece[0].is(NodeKind::Name); };
  if (type.node->is(NodeKind::String) ||
      (type.node->is(NodeKind::FormatString) && std::ranges::all_of(type.node->children(), plain) &&
       !type.value->is(Kind::Union))) {
    rewrite.before = fmt::format("\"{}:0\"", name);
    rewrite.after = fmt::format("\"{}\"", name);
  } else if (type.value->all(Kind::Str)) {
    rewrite.before = hole(rewrite, call.site, *type.node, "indexed-device");
    rewrite.after = as_receiver(rewrite.before, call.site, *type.node) + ".split(\":\")[0]";
  } else {
    return std::nullopt;
  }
  return proposal;
}

std::optional<Proposal> take_type(const Event& call, const Argument& type) {
  if (type.node == nullptr || !type.value->all(Kind::Device)) return std::nullopt;
  Proposal proposal = replace(type, "$a", as_receiver("$a", call.site, *type.node) + ".type", "str($a)");
  hole(proposal.rewrite, call.site, *type.node, "device-object");
  return proposal;
}

// What a string that is no device type was meant to be. Other names may belong to plug-ins.
std::string meant_type(std::string_view text) {
  std::string lower = lowercase(text.substr(0, text.find(':')));
  if (device_kind(text) != DeviceKind::Unknown) return {};
  if (device_kind(lower) != DeviceKind::Unknown) return lower;
  return one_of(lower, {"gpu", "cdua", "cuad", "cude", "cuda0", "cudaa", "nccl"}) ? "cuda"
         : lower == "gloo"                                                        ? "cpu"
                                                                                  : "";
}

void check_type(const Event& call, bool mesh, Context& context) {
  const std::string_view name = last_component(call.callee->text);
  const auto raises = [&](std::string_view why) -> Report& {
    return context.report(call.site, fmt::format("on any machine, `{}` raises: {}", name, why));
  };
  const Argument* type = call.arguments.find(0, "device_type");
  if (type == nullptr) {
    if (!call.arguments.spread()) raises("it needs a device type").help("pass \"cuda\" or \"cpu\" first");
  } else if (ValueRef device = witness(type->value, [](const Value& option) { return option.is(Kind::Device); })) {
    if (name == "DeviceMesh") return;  // it checks nothing
    raises("it takes a device type, and is given a `torch.device`")
        .note(device->facts.device_origin != nullptr ? device->facts.device_origin : device->origin,
              "the device comes from here")
        .help("pass its `.type`")
        .propose(take_type(call, *type));
  } else if (type->value->all([](const Value& option) { return option.is_number() || option.is(Kind::Dtype); })) {
    raises("its first argument must be a device type")
        .help("pass \"cuda\" or \"cpu\" first, and name the other arguments");
  } else if (ValueRef wrong = witness(type->value, [](const Value& option) {
               return option.is_constant(Kind::Str) && !meant_type(option.text).empty();
             })) {
    const std::string meant = fmt::format("\"{}\"", meant_type(wrong->text));
    const bool literal =
        type->node != nullptr && type->node->is(NodeKind::String) && one_of(meant, {"\"cuda\"", "\"cpu\""});
    raises(fmt::format("\"{}\" is no device type", wrong->text))
        .note(wrong->origin, "it is written here")
        .help("write " + meant)
        .propose(literal ? std::optional(replace(*type, "\"gpu\"", meant, meant.c_str())) : std::nullopt);
  } else if (ValueRef indexed = witness(type->value, [](const Value& option) {
               return option.is(Kind::Str) && contains(option.text, ":") &&
                      device_kind(option.text) != DeviceKind::Unknown;
             })) {
    // `autocast` has taken an index since 2.4.
    const VersionRange& torch = context.versions().torch;
    if (name == "DeviceMesh" || (!mesh && torch.known() && torch.all_have({2, 4}))) return;
    Report& report =
        mesh ? raises("its device type must not have an index")
             : context
                   .report(call.site,
                           "on any machine with an older PyTorch, `autocast` raises: its device type has an index")
                   .as_warning();
    report.note(indexed->origin, "the index is added here")
        .help("pass the bare device type")
        .propose(drop_index(call, *type, device_kind(indexed->text)));
    if (mesh && report.proposal) report.proposal->safe = false;
  }
}

void check(const Event& call, Context& context) {
  if (!call.callee->is(Kind::External) || call.indirect) return;
  const std::string_view path = call.callee->text;
  const bool mesh =
      path.starts_with("torch.distributed.") && one_of(last_component(path), {"DeviceMesh", "init_device_mesh"});
  if (!check_amp_slots(call, context) && (mesh || path == "torch.autocast")) check_type(call, mesh, context);
}

}  // namespace

extern const Rule kRule{
    .code = "CL304",
    .name = "invalid-device-type",
    .severity = Severity::Error,
    .fixes = Fixes::SafeWhereProved,
    .supersedes = "CL106",
    .events = on({EventKind::Call}),
    .calls = Calls::OfLibraries,
    .check = check,
    .summary =
        "A `device_type` that is a device object, misspelt, missing or indexed, or an AMP argument in the wrong slot.",
    .explanation =
        R"(`autocast` and `init_device_mesh` take a bare type such as "cuda". Current PyTorch accepts "cuda:0" for `autocast`
and older releases raise, so that is a warning, and its fix is safe.

`torch.amp.GradScaler` takes the device first and checks nothing, so `GradScaler(use_amp)` ignores the flag.
`torch.cuda.amp.GradScaler` takes no device, so "cuda" becomes its initial scale.)",
    .bad = R"(import torch

device = torch.device("cuda")
with torch.autocast(device):
    pass
)",
    .good = R"(import torch

device = torch.device("cuda")
with torch.autocast(device.type):
    pass
)",
};

}  // namespace castlint::rules::invalid_device_type
