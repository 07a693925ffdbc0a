#include "rules/templates.h"

#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "base/text.h"
#include "fixers/render.h"

namespace castlint {

std::string dtype_source(Dtype dtype) {
  return fmt::format("torch.{}", dtype == Dtype::Int64 ? "long" : info(dtype).name);
}

std::string hole(Rewrite& rewrite, Site site, const Node& node, std::string_view kinds, bool use_literal) {
  constexpr size_t kLongestLiteral = 2000;
  OperandSpec spec{.pure = is_pure(node) || is_literal(node)};
  for (const std::string_view kind : words(kinds)) spec.kinds.emplace_back(kind);
  if (use_literal && is_literal(node) && node.span.size() <= kLongestLiteral) spec.literal = site.at(node).text();
  return rewrite.hole(node, std::move(spec));
}

std::string tensor_hole(Rewrite& rewrite, const Argument& tensor) {
  const Facts& facts = tensor.value->facts;
  const bool known = tensor.value->is(Kind::Tensor) && !facts.guessed() && facts.source == DtypeSource::Explicit;
  return rewrite.hole(
      *tensor.node,
      {.kinds = {"tensor"}, .dtype = std::string(known ? info(facts.dtype).name : ""), .pure = is_pure(*tensor.node)});
}

std::string as_receiver(const std::string& placeholder, Site site, const Node& node) {
  // A chain that runs over several lines needs the brackets that it stood in.
  const bool broken = breaks_outside_brackets(site.module->source().text(), node.outer);
  return is_primary(node) && !broken ? placeholder : "(" + placeholder + ")";
}

std::string as_condition(std::string test, const Node& replaced) {
  const Node& parent = *replaced.parent();
  const bool compound = contains(test, " and ") || contains(test, " or ");
  const bool loose =
      parent.kind >= NodeKind::Block ||
      one_of(parent.kind, {NodeKind::IfClause, NodeKind::Conditional, NodeKind::Keyword, NodeKind::Comprehension,
                           NodeKind::Lambda, NodeKind::Tuple, NodeKind::List}) ||
      (parent.is(NodeKind::Call) && &replaced != &parent[0]) ||
      (parent.is(NodeKind::Logical) && (!compound || contains(test, parent.op == Op::And ? " and " : " or "))) ||
      (parent.is(NodeKind::Unary) && parent.op == Op::Not && !compound);
  return loose || replaced.parenthesised() ? std::move(test) : "(" + test + ")";
}

std::string call_source(std::string_view callee, const std::vector<std::string>& arguments) {
  std::vector<std::string> given = arguments;
  std::erase(given, "");
  return fmt::format("{}({})", callee, join(given, ", "));
}

bool add_keyword(Rewrite& rewrite, const Event& call, std::string_view keyword) {
  if (call.kind != EventKind::Call || call.indirect || !call.callee->is(Kind::External) ||
      !call.node()[0].is(NodeKind::Attribute) ||
      !one_of(call.callee->text,
              {"torch.zeros", "torch.ones", "torch.full", "torch.eye", "torch.tensor", "torch.arange"}))
    return false;
  const std::string_view name = last_component(call.callee->text);
  std::vector<std::string> arguments;
  for (const Argument& given : call.arguments) {
    if (given.stars == 2 || !one_of(given.keyword, {"", "device", "dtype", "size", "fill_value"})) return false;
    const bool fill = given.keyword == "fill_value" ||
                      (name == "full" && arguments.size() == 1 && given.positional()) ||
                      (name == "tensor" && given.positional());
    const bool many = given.stars == 1 || given.keyword == "size" ||
                      (!one_of(name, {"eye", "arange"}) && call.arguments.positional() == (name == "full" ? 2 : 1));
    const char* kinds = given.keyword == "device"  ? "cpu"
                        : given.keyword == "dtype" ? "float-dtype"
                        : fill                     ? "fraction"
                        : many                     ? "dimensions"
                                                   : "dimension";
    arguments.push_back(fmt::format("{}{}{}", given.stars == 1 ? "*" : given.keyword, given.keyword.empty() ? "" : "=",
                                    hole(rewrite, call.site, *given.node, kinds)));
  }
  rewrite.node = &call.node();
  rewrite.before = call_source(call.callee->text, arguments);
  arguments.emplace_back(keyword);
  rewrite.after = call_source(call.callee->text, arguments);
  rewrite.assumes = {"dtype", "device"};
  return true;
}

Proof tensor_proof(ValueRef value, const Context& context) {
  Proof proof = Proof::Proved;
  bool any = false;
  for (ValueRef option : value->options()) {
    if (option->is(Kind::None)) continue;
    // Batches, results of arithmetic and things that are used as only tensors can be are no modules.
    const bool behaves = option->loaded || context.used(option->id, Use::AsTensor);
    const bool tensor = option->is(Kind::Tensor) || (option->is(Kind::Unknown) && behaves);
    any = any || tensor;
    if (!tensor || (option->is(Kind::Tensor) && (option->assumed() || option->facts.maybe_module) && !behaves))
      proof = Proof::Evidence;
  }
  return any ? proof : Proof::None;
}

}  // namespace castlint
