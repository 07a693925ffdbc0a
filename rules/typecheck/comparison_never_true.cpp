#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "analyzer/torch/factories.h"
#include "base/text.h"
#include "rules/typecheck/dtype_test.h"

namespace castlint::rules::comparison_never_true {
namespace {

bool is_typed_class(const Value& value) { return value.is(Kind::LegacyType) && !value.legacy().is_base(); }

// The dtype that a class, a string or a NumPy dtype was meant to stand for.
Dtype meant_dtype(const Value& value) {
  if (value.is(Kind::LegacyType) || value.is(Kind::NumpyDtype)) return value.facts.dtype;
  if (value.is_constant(Kind::Str))
    return legacy_class(value.text) ? legacy_class(value.text)->dtype : torch_dtype(last_component(value.text));
  return value.is_external("builtins.bool") ? Dtype::Bool : Dtype::Unknown;
}

// Whether `test` holds for the other side: for all that it may be, or for all that it holds under `in`.
template <typename Test>
bool always(const Event& event, const Value& other, const Test& test) {
  if (event.comparison != Op::In && event.comparison != Op::NotIn) return other.all(test);
  if (!other.known || !one_of(other.kind, {Kind::Tuple, Kind::List, Kind::Set, Kind::Iterator, Kind::Dict}))
    return false;
  for (size_t at = 0; at < other.items.size(); at += other.is(Kind::Dict) ? 2 : 1) {
    if (!other.items[at]->all(test)) return false;
  }
  return !other.items.empty();
}

std::optional<Proposal> replace_with_dtypes(const Event& event, const Argument& other) {
  const bool many = other.node->is(NodeKind::Tuple) || other.node->is(NodeKind::List);
  const Node& sample = many && other.node->size > 0 ? (*other.node)[0] : *other.node;
  if (!is_literal(sample) && imported_path(*event.site.module, sample).empty() && sample.text() != "bool")
    return std::nullopt;
  std::vector<std::string> before;
  Accepted accepted;
  for (ValueRef member : many ? other.value->items : other.value->options()) {
    const Dtype dtype = meant_dtype(*member);
    if (dtype == Dtype::Unknown) return std::nullopt;
    accepted.add(dtype, DeviceKind::Unknown);
    before.push_back(member->is(Kind::LegacyType) ? member->legacy().path() : fmt::format("\"{}\"", info(dtype).name));
  }
  const Argument& subject = event.arguments[0];
  if (!event.node().is(NodeKind::Compare) || &other == &subject || !subject.node->is(NodeKind::Attribute) ||
      subject.node->text() != "dtype")
    return std::nullopt;
  const bool negated = one_of(event.comparison, {Op::NotEqual, Op::IsNot, Op::NotIn});
  Proposal proposal{{&event.node()}};
  const std::string tensor = hole(proposal.rewrite, event.site, (*subject.node)[0], "any-tensor");
  proposal.rewrite.before = fmt::format("{}.dtype {} [{}]", tensor, negated ? "not in" : "in", join(before, ", "));
  proposal.rewrite.after = accepted.test(tensor, negated);
  proposal.rewrite.reference = accepted.reference(tensor, negated);
  return proposal;
}

// Options may hold a legacy class under the name `dtype` or `type`; other things with such an attribute are tensors.
bool is_no_setting(Site attribute) {
  const Node& node = *attribute.node;
  if (!node.is(NodeKind::Attribute) || !node[0].is(NodeKind::Name) ||
      attribute.module->outline().foreign_stores.has(node.text()))
    return false;
  const std::string owner = lowercase(node[0].text());
  return one_of(owner, {"x", "y", "t", "p", "input", "inputs", "output", "target", "weight", "param", "grad", "mask",
                        "img", "image"}) ||
         contains(owner, "tensor");
}

void check_sides(const Event& event, const Argument& subject, const Argument& other, Context& context) {
  const Value& value = *subject.value;
  const auto report = [&](std::string_view why) -> Report& {
    const bool negated = one_of(event.comparison, {Op::NotEqual, Op::IsNot, Op::NotIn});
    return context.report(event.site, fmt::format("this comparison is always {}: {}", negated ? "true" : "false", why))
        .help("compare `dtype` with a torch dtype, such as `torch.float32`");
  };
  const bool written_dtype = subject.node->is(NodeKind::Attribute) && subject.node->text() == "dtype";
  const auto of_tensor = [&](const Value& option) {
    return option.inner != nullptr &&
           (tensor_proof(option.inner, context) != Proof::None ||
            (option.inner->is(Kind::Unknown) && is_no_setting(event.site.at(*subject.node))));
  };
  if (written_dtype && value.all([&](const Value& option) {
        return option.is(Kind::Dtype) || (option.is(Kind::Unknown) && of_tensor(option));
      })) {
    // A function that one caller gives a tensor may take arrays from others, and their dtypes do equal strings.
    const bool surely_torch = event.general && value.all([](const Value& option) {
      return option.is(Kind::Dtype) && option.inner != nullptr && !option.inner->facts.maybe_module;
    });
    const auto differs = [&](const Value& option) {
      const bool python_type =
          option.is(Kind::External) && one_of(option.text, {"builtins.float", "builtins.int", "builtins.bool"});
      return option.is(Kind::LegacyType) ||
             (surely_torch && (option.is(Kind::Str) || option.is(Kind::NumpyDtype) || python_type));
    };
    if (always(event, *other.value, differs))
      report("a torch dtype equals only another torch dtype").propose(replace_with_dtypes(event, other));
  } else if (value.is(Kind::TypeOf)) {
    const auto never = [](const Value& option) {
      return is_typed_class(option) || option.is_external("torch.autograd.Variable");
    };
    const auto is_factory = [](const Value& option) {
      return option.is(Kind::External) && torch_factory(option.text) != nullptr;
    };
    if (always(event, *other.value, is_factory))
      report("a function that makes tensors is not their type").help("use `isinstance` with `torch.Tensor`");
    // A helper may take types from some callers and dtypes from others.
    if (event.general && always(event, *other.value, [](const Value& option) { return option.is(Kind::Dtype); }))
      report("a dtype is not the type of a tensor");
    if (!always(event, *other.value, never)) return;
    Report& made = report("the type of every tensor is `torch.Tensor` or a subclass");
    if (subject.producer != nullptr)
      made.propose(rewrite_type_comparison(event, *subject.producer->arguments[0].node, "type({0})", true));
  } else if (value.is(Kind::TypeName)) {
    const auto never = [](const Value& option) {
      return option.is(Kind::LegacyType) || option.is(Kind::Dtype) ||
             (option.is(Kind::Str) && option.text.starts_with("torch.cpu."));
    };
    if (!always(event, *other.value, never)) return;
    Report& made = report("`.type()` returns a string such as \"torch.FloatTensor\"");
    if (subject.producer != nullptr && subject.producer->name == "type")
      made.propose(rewrite_type_comparison(event, *subject.producer->receiver.node, "{0}.type()", false));
  } else if (value.text == "type" && subject.node->is(NodeKind::Attribute) &&
             (value.is(Kind::Method) || value.is(Kind::Unknown)) && of_tensor(value)) {
    const auto never = [&](const Value& option) {
      return option.is(Kind::LegacyType) || option.is(Kind::Dtype) ||
             (option.is(Kind::Str) && legacy_class(option.text));
    };
    if (always(event, *other.value, never))
      report("`.type` is a method, and is not called")
          .propose(rewrite_type_comparison(event, (*subject.node)[0], "{0}.type", false));
  }
}

void check(const Event& event, Context& context) {
  if (one_of(event.comparison, {Op::Less, Op::LessEqual, Op::Greater, Op::GreaterEqual}) ||
      event.node().is(NodeKind::Subscript))
    return;
  check_sides(event, event.arguments[0], event.arguments[1], context);
  if (event.comparison < Op::In) check_sides(event, event.arguments[1], event.arguments[0], context);
}

}  // namespace

extern const Rule kRule{
    .code = "CL204",
    .name = "comparison-never-true",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .reads_dead_code = true,
    .supersedes = "CL203",
    .events = on({EventKind::Comparison}),
    .check = check,
    .summary = "A comparison of a tensor's dtype or type with something that it can never equal.",
    .explanation = R"(A torch dtype equals neither a legacy class, nor a string, nor a NumPy dtype. `type(x)` is never
`torch.FloatTensor`, and `x.type` without its brackets is a method. None of these raises, so the branch is silently dead.)",
    .bad = R"(import torch

image = torch.zeros(3, 8, 8, dtype=torch.uint8)
if image.dtype == "uint8":
    image = image / 255
)",
    .good = R"(import torch

image = torch.zeros(3, 8, 8, dtype=torch.uint8)
if image.dtype == torch.uint8:
    image = image / 255
)",
};

}  // namespace castlint::rules::comparison_never_true
