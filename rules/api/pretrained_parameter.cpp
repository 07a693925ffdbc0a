#include <fmt/core.h>

#include "base/text.h"
#include "rules/report.h"

namespace castlint::rules::pretrained_parameter {
namespace {

void check(const Event& call, Context& context) {
  // torchvision 0.13 came with PyTorch 1.12.
  if (!call.callee->is(Kind::External) || !call.callee->text.starts_with("torchvision.models.") ||
      !context.versions().torch.all_have({1, 12}))
    return;
  for (const std::string_view old : {"pretrained", "pretrained_backbone"}) {
    if (const Argument* given = call.arguments.named(old); given != nullptr && given->node != nullptr)
      context.report(call.site.at(*given->node->parent()), fmt::format("`{}` is deprecated in torchvision", old))
          .help(fmt::format("use `{}=`; \"DEFAULT\" may name other weights than `True` did",
                            replace_all(old, "pretrained", "weights")));
  }
}

}  // namespace

extern const Rule kRule{
    .code = "CL603",
    .name = "pretrained-parameter",
    .severity = Severity::Warning,
    .reads_dead_code = true,
    .aliases = "TOR201",
    .events = on({EventKind::Call}),
    .calls = Calls::OfLibraries,
    .check = check,
    .summary = "torchvision's `pretrained=`.",
    .explanation =
        R"(It warns since torchvision 0.13. `pretrained=True` stands for the first weights that were published, such as `IMAGENET1K_V1`.)",
    .bad = R"(import torchvision

model = torchvision.models.resnet18(pretrained=True)
)",
    .good = R"(import torchvision

model = torchvision.models.resnet18(weights="IMAGENET1K_V1")
)",
};

}  // namespace castlint::rules::pretrained_parameter
