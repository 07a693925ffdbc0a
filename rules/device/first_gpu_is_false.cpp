#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "analyzer/python/scopes.h"
#include "base/text.h"
#include "rules/report.h"

namespace castlint::rules::first_gpu_is_false {
namespace {

// `device.index or -1`.
void check_default(const Event& test, Context& context) {
  const Node& choice = *test.node().parent();
  if (!test.node().is(NodeKind::Attribute) || test.node().text() != "index" || !choice.is(NodeKind::Logical) ||
      choice.op != Op::Or || &choice[0] != &test.node() || test.site.at(choice[1]).text() != "-1")
    return;
  if (!contains(lowercase(test.site.text()), "dev")) return;
  context.report(test.site.at(choice), "GPU 0 gets the default that is meant for no index: 0 is false")
      .help("test `is None`");
}

// The argument that is the number of a GPU.
const Argument* index_in(const Event& call) {
  if (call.name == "cuda") return call.arguments.find(0, "device");
  ValueRef type = call.calls("torch.device") ? call.arguments.value(0, "type") : nullptr;
  return type != nullptr && type->text == "cuda" ? call.arguments.find(1, "index") : nullptr;
}

// `if gpu: model.cuda(gpu)`, where the other side leaves it on the CPU.
void check_use(const Event& call, Context& context) {
  const Argument* index = call.indirect ? nullptr : index_in(call);
  if (index == nullptr || index->node == nullptr || index->value->find(Kind::Int) == nullptr) return;
  const std::string_view written = call.site.at(*index->node).text();
  for (const Node* inner = &call.node(); inner->parent() != nullptr; inner = inner->parent()) {
    const Node& outer = *inner->parent();
    const bool is_if = outer.is(NodeKind::If);
    if ((!is_if && !outer.is(NodeKind::Conditional)) || inner != &outer[is_if ? 1 : 0]) continue;
    const Node& test = outer[is_if ? 0 : 1];
    if (call.site.at(test).text() != written) continue;
    // Another mention may be the way to GPU 0.
    const Node* function = enclosing_definition(outer);
    std::string rest(call.site.at(function != nullptr ? *function : statement_of(outer)).text());
    rest = replace_all(replace_all(rest, call.site.at(*inner).text(), ""), "cuda.is_available", "");
    if (contains(rest, "cuda")) continue;
    context.report(call.site.at(test), fmt::format("GPU 0 is taken for no GPU: `{}` is false when it is 0", written))
        .note(call.site, "it is the number of a GPU here")
        .help("test `is not None`");
  }
}

void check(const Event& event, Context& context) {
  (event.kind == EventKind::Test ? check_default : check_use)(event, context);
}

}  // namespace

extern const Rule kRule{
    .code = "CL319",
    .name = "first-gpu-is-false",
    .severity = Severity::Warning,
    .events = on({EventKind::Test, EventKind::Call}),
    .check = check,
    .summary = "The number of a GPU is tested for truth, so GPU 0 counts as none.",
    .explanation =
        R"(`if gpu:` is false for GPU 0 as well as for None, and `device.index or -1` gives -1 for it. The program then runs on the CPU,
or mixes devices, only on the first GPU.)",
    .bad = R"(def place(model, gpu: int | None):
    if gpu:
        model.cuda(gpu)
)",
    .good = R"(def place(model, gpu: int | None):
    if gpu is not None:
        model.cuda(gpu)
)",
};

}  // namespace castlint::rules::first_gpu_is_false
