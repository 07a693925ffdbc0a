#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "base/text.h"
#include "rules/report.h"
#include "rules/templates.h"

namespace castlint::rules::device_compared_without_index {
namespace {

bool is_plain_cuda(const Argument& side) {
  return side.producer != nullptr && side.producer->calls("torch.device") && side.producer->arguments.size() == 1 &&
         side.producer->arguments[0].node != nullptr && side.producer->arguments[0].node->is(NodeKind::String) &&
         side.value->text == "cuda";
}

// `x.device`, where `x` is a tensor or a parameter.
bool is_of_tensor(const Argument& side, const Context& context) {
  if (side.node == nullptr || !side.node->is(NodeKind::Attribute) || side.node->text() != "device") return false;
  if (side.value->is(Kind::Unknown))
    return side.value->inner != nullptr && tensor_proof(side.value->inner, context) != Proof::None;
  return side.value->is(Kind::Device) && side.value->inner != nullptr;
}

// A device that is given or named by the caller.
bool is_of_caller(const Argument& side) {
  return side.node != nullptr && side.node->is(NodeKind::Name) && side.value->find([](const Value& one) {
    return one.is(Kind::Device) && one.facts.device == DeviceKind::Unknown && one.inner == nullptr;
  }) != nullptr;
}

// The test may be there to give the index that is missing, or be of a device that was made from a `type`.
bool is_meant(const Event& event) {
  const Node& branch = statement_of(event.node());
  return event.site.unit()->mentions.has("type") ||
         (branch.is(NodeKind::If) && contains(event.site.at(branch[1]).text(), "cuda"));
}

void check(const Event& event, Context& context) {
  if (!one_of(event.comparison, {Op::Equal, Op::NotEqual}) || !event.general) return;
  const bool plain_first = is_plain_cuda(event.arguments[0]);
  const Argument& subject = event.arguments[plain_first ? 1 : 0];
  if (!plain_first && !is_plain_cuda(event.arguments[1])) return;
  const char* result = event.comparison == Op::Equal ? "false" : "true";
  if (is_of_tensor(subject, context)) {
    context
        .report(event.site, fmt::format("on any machine, this comparison is {}: the device of a CUDA tensor has an "
                                        "index, and `torch.device(\"cuda\")` has none",
                                        result))
        .help("compare its `.type` with \"cuda\"");
  } else if (is_of_caller(subject) && !is_meant(event)) {
    context.report(event.site, fmt::format("this comparison is {} for a caller that asks for \"cuda:0\"", result))
        .help("compare its `.type` with \"cuda\"")
        .as_warning();
  }
}

}  // namespace

extern const Rule kRule{
    .code = "CL320",
    .name = "device-compared-without-index",
    .severity = Severity::Error,
    .events = on({EventKind::Comparison}),
    .check = check,
    .summary = "A device that has an index is compared with `torch.device(\"cuda\")`.",
    .explanation =
        R"(Devices are equal only if their indices are, and a tensor on a GPU always has one. So `x.device == torch.device("cuda")` is
never true. It is a warning where the device is the caller's, and may have an index.)",
    .bad = R"(import torch


def is_on_gpu(x: torch.Tensor):
    return x.device == torch.device("cuda")
)",
    .good = R"(import torch


def is_on_gpu(x: torch.Tensor):
    return x.device.type == "cuda"
)",
};

}  // namespace castlint::rules::device_compared_without_index
