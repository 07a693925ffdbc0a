#include <fmt/core.h>

#include "analyzer/cpp/cpp_project.h"
#include "analyzer/cpp/text_scan.h"
#include "base/text.h"
#include "rules/promotion/history.h"

namespace castlint::rules::dispatch_lacks_dtype {
namespace {

// The dispatch of `function` on its tensor `name`, if that leaves out `dtype`.
std::optional<Span> dispatch_without(Dtype dtype, const std::string& name, const CppFunction& function,
                                     const CallGraph& graph) {
  const std::string& masked = graph.outline(*function.file).masked;
  for (const Span macro : names_in(masked, function.body)) {
    const uint32_t open =
        function.file->text(macro).starts_with("AT_DISPATCH_") ? skip_token(masked, macro.end, "(") : 0;
    if (open == 0) continue;
    const std::string_view text =
        std::string_view(masked).substr(macro.begin, masked.find_first_of("[{", open) - macro.begin);
    const bool on_it = contains(text, name + ".scalar_type()") || contains(text, name + ".type()");
    const bool takes_it = dtype == Dtype::Float16 ? contains(lowercase(text), "half") || contains(text, "kFloat16")
                                                  : contains(lowercase(text), "bfloat16");
    const bool listed = contains(text, "_TYPES") && !contains(text, "REDUCED");
    if (on_it) return listed && !takes_it ? std::optional(macro) : std::nullopt;
  }
  return std::nullopt;
}

void check_entry(const Event& call, size_t position, const Value& tensor, const CallGraph::Entry& entry,
                 Context& context) {
  const CallGraph& graph = context.world().extensions->graph();
  const std::vector<std::string> names = entry.function->tensor_parameters();
  if (position >= names.size() || names[position].empty()) return;
  // A launcher is taken to keep the name of a tensor that it is handed.
  graph.follow(*entry.function, [&](const CppFunction& reached) {
    const auto adapts = [](const std::string& word) {
      return one_of(word, {"to", "toType", "kHalf", "Half", "kBFloat16", "BFloat16"});
    };
    const std::optional<Span> dispatch = dispatch_without(tensor.facts.dtype, names[position], reached, graph);
    if (dispatch && !reached.words.contains("to") && !reached.words.contains("else")) {
      Report& report =
          context.report(call.site, fmt::format("`{}` raises: it is given {}, which its dispatch leaves out", call.name,
                                                name_of(tensor.facts.dtype)));
      note_dtype(report, tensor);
      report.note({reached.file, *dispatch}, "the dispatch is here")
          .help("add the dtype to the dispatch, or cast to float32, as `custom_fwd(cast_inputs=torch.float32)` does");
    }
    return !dispatch && std::ranges::none_of(reached.words, adapts);
  });
}

void check(const Event& call, Context& context) {
  const CppProject* project = context.world().extensions;
  if (project == nullptr || project->size() == 0 || call.name.empty() || !call.callee->opaque() ||
      call.receiver.value == nullptr || !call.receiver.value->opaque())
    return;
  if (call.callee->is(Kind::External) && !call.callee->text.starts_with("torch.ops.") &&
      !contains(call.callee->text, "cpp_extension"))
    return;
  for (size_t position = 0; position < call.arguments.positional(); ++position) {
    ValueRef half = witness(call.arguments[position].value, [](const Value& one) {
      return one.is(Kind::Tensor) && is_half(one.facts.dtype) && !one.facts.guessed();
    });
    if (half == nullptr) continue;
    Footprint::lose_track();
    const std::vector<CallGraph::Entry>& entries = project->graph().entries();
    const auto is_named = [&](const CallGraph::Entry& entry) { return entry.binding->python_name == call.name; };
    // Of several extensions with a `forward`, it cannot be told which this is.
    if (std::ranges::count_if(entries, is_named) == 1)
      check_entry(call, position, *half, *std::ranges::find_if(entries, is_named), context);
  }
}

}  // namespace

extern const Rule kRule{
    .code = "CL453",
    .name = "dispatch-lacks-dtype",
    .severity = Severity::Error,
    .events = on({EventKind::Call}),
    .check = check,
    .summary = "Python gives half precision to an extension whose dispatch lacks it.",
    .explanation =
        R"(`AT_DISPATCH_FLOATING_TYPES` covers only float and double, and autocast hands on float16 or bfloat16. The call is joined to
its C++ by the name that pybind11 or `TORCH_LIBRARY` binds, where only one function of the project has that name.)",
    .bad = R"(import torch
import twice_ops

y = twice_ops.twice(torch.ones(2).half())
)",
    .good = R"(import torch
import twice_ops

y = twice_ops.twice(torch.ones(2))
)",
    .example_extension = R"(#include <torch/extension.h>

at::Tensor twice(at::Tensor x) {
  AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "twice", [&] { *x.data_ptr<scalar_t>() *= 2; });
  return x;
}

PYBIND11_MODULE(twice_ops, m) { m.def("twice", &twice); }
)",
};

}  // namespace castlint::rules::dispatch_lacks_dtype
