#include <cctype>

#include "base/text.h"
#include "rules/typecheck/dtype_test.h"

namespace castlint::rules::type_name_comparison {
namespace {

// Each type's name, or telling part of one, that a string is or a collection holds.
void add_type_names(const Value& value, std::vector<std::string>& names) {
  if (value.is(Kind::Str) &&
      (value.text.starts_with("torch.") || value.text.ends_with("Tensor") || value.text == "cuda"))
    names.emplace_back(value.text);
  if (!one_of(value.kind, {Kind::Union, Kind::Tuple, Kind::List, Kind::Set, Kind::Dict})) return;
  for (ValueRef item : value.items) add_type_names(*item, names);
  if (value.inner != nullptr) add_type_names(*value.inner, names);
}

// As in `if x.type() == "torch.LongTensor": ... elif x.type() == "torch.cuda.LongTensor": ...`.
bool has_branch_for_each_device(const Event& test, const Value& name) {
  const Node& chain = *test.node().parent();
  if (!chain.is(NodeKind::If) || !name.is_constant(Kind::Str)) return false;
  const auto has_branch = [&](std::string_view package) {
    return std::ranges::any_of(chain.children(), [&](const Node& other) {
      return other.is(NodeKind::Compare) &&
             contains(test.site.at(other).text(), std::string(package).append(last_component(name.text)));
    });
  };
  return has_branch("torch.") && has_branch("torch.cuda.");
}

// `"HalfTensor" in x.type()`, or `"Half"`, holds on every device.
bool asks_only_dtype(const Event& test, const Value& part) {
  return (one_of(test.comparison, {Op::In, Op::NotIn}) || test.name == "endswith") && part.is_constant(Kind::Str) &&
         !contains(part.text, ".") && !part.text.empty() && part.text != "CUDA" &&
         std::isupper(static_cast<unsigned char>(part.text[0])) != 0;
}

void report(const Event& event, const Argument& name, ValueRef other, Context& context) {
  ValueRef type = name.value->find(Kind::TypeName);
  const bool equals_device = other->is(Kind::Str) && other->text == "cuda" && event.comparison < Op::In;
  if (type == nullptr || equals_device || asks_only_dtype(event, *other) || other->find(Kind::TypeName) != nullptr ||
      has_branch_for_each_device(event, *other))
    return;
  const bool text = other->find([](const Value& option) {
    return option.is(Kind::Str) || option.is(Kind::List) || option.is(Kind::Tuple);
  }) != nullptr;
  std::vector<std::string> names;
  add_type_names(*other, names);
  if (names.empty() && !(text && tensor_proof(type->inner, context) != Proof::None)) return;
  Report& report = context.report(
      event.site,
      "the name from `.type()` mixes dtype, device and layout, so comparing it misses tensors on other devices");
  report.only_on(where_it_misses(event, names)).help("compare the tensor's `dtype`, and its device if that matters");
  if (event.kind == EventKind::Comparison && name.producer != nullptr && name.producer->name == "type") {
    report.propose(rewrite_type_comparison(event, *name.producer->receiver.node, "{0}.type()", false));
  }
}

void check(const Event& event, Context& context) {
  // A test that asserts the name means all of it.
  if (event.site.module->is_test() && event.node().parent()->is(NodeKind::Assert)) return;
  if (event.kind == EventKind::Comparison) {
    report(event, event.arguments[0], event.arguments[1].value, context);
    report(event, event.arguments[1], event.arguments[0].value, context);
  } else if (event.arguments.positional() > 0 && one_of(event.name, {"startswith", "endswith"})) {
    report(event, event.receiver, event.arguments[0].value, context);
  }
}

}  // namespace

extern const Rule kRule{
    .code = "CL203",
    .name = "type-name-comparison",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .reads_dead_code = true,
    .events = on({EventKind::Comparison, EventKind::Call}),
    .check = check,
    .summary = "`x.type()` compared with, or looked up among, type names.",
    .explanation =
        R"(The name holds the device type and the layout too, and has no device part on the CPU. A list of names
silently misses the tensors of every accelerator and dtype that it does not spell out. `"HalfTensor" in x.type()` misses none, and is not reported.)",
    .bad = R"(import torch


def is_half(weight):
    return weight.type() in ("torch.HalfTensor", "torch.cuda.HalfTensor")
)",
    .good = R"(import torch


def is_half(weight):
    return weight.dtype == torch.float16
)",
};

}  // namespace castlint::rules::type_name_comparison
