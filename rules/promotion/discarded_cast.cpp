#include <fmt/core.h>

#include "base/text.h"
#include "rules/promotion/history.h"

namespace castlint::rules::discarded_cast {
namespace {

std::optional<Proposal> assign_result(const Event& call) {
  // A loop's variable is forgotten on the next pass, so assigning it would hide the fault without mending it.
  const Node& receiver = *call.receiver.node;
  const Node& statement = *call.node().parent();
  const Node* holder = statement.parent()->parent();
  const bool last_in_loop = holder != nullptr && holder->is(NodeKind::For) && &statement == &statement.parent()->back();
  if (!receiver.is(NodeKind::Name) || last_in_loop || call.node().parenthesised() || call.arguments.size() > 1 ||
      call.arguments.spread())
    return std::nullopt;
  Proposal proposal{{&call.node()}};
  Rewrite& rewrite = proposal.rewrite;
  hole(rewrite, call.site, receiver, "activation");
  std::string argument;
  if (!call.arguments.empty()) {
    const Argument& given = call.arguments[0];
    const char* kinds = call.name == "type_as"      ? "activation"
                        : call.name == "cuda"       ? ""
                        : given.keyword == "device" ? "device"
                                                    : "half-dtype";
    if (*kinds == '\0' || !one_of(given.keyword, {"", "dtype", "device"})) return std::nullopt;
    argument = fmt::format("{}{}{}", given.keyword, given.keyword.empty() ? "" : "=",
                           hole(rewrite, call.site, *given.node, kinds));
  }
  rewrite.before = rewrite.reference = fmt::format("$a.{}({})", call.name, argument);
  rewrite.after = "$a = " + rewrite.before;
  rewrite.statement = true;
  return proposal;
}

// The tensor was made with this very dtype or device, so nothing is lost with the result.
bool changes_nothing(const Event& call) {
  if (call.name != "to" || call.arguments.size() != 1 || call.arguments[0].node == nullptr) return false;
  const auto asked_for_it = [&](const Origin* made, std::string_view keyword) {
    const Argument* given = made != nullptr && made->event != nullptr ? made->event->arguments.named(keyword) : nullptr;
    return given != nullptr && given->value->id == call.arguments[0].value->id;
  };
  return call.receiver.value->all([&](const Value& tensor) {
    return asked_for_it(tensor.origin, "dtype") || asked_for_it(tensor.facts.device_origin, "device");
  });
}

// What is done with the tensor next casts or moves it anyway, or makes it part of a module, with which it is moved.
bool is_moved_next(const Event& statement, const Event& call, const Context& context) {
  const auto is_it = [&](ValueRef value) { return value != nullptr && value->id == call.receiver.value->id; };
  const auto next =
      std::find_if(std::ranges::find(context.events(), &statement), context.events().end(), [&](const Event* use) {
        return use->kind == EventKind::Call &&
               (is_it(use->receiver.value) || std::ranges::any_of(use->arguments, is_it, &Argument::value));
      });
  if (next == context.events().end()) return false;
  if ((*next)->site.text() == call.site.text()) return !(*next)->node().parent()->is(NodeKind::Expression);
  if (!one_of(call.name, {"to", "cuda"})) return false;
  const Event* move = is_it((*next)->receiver.value)                   ? *next
                      : (*next)->callee->text.starts_with("torch.nn.") ? (*next)->chained()
                                                                       : nullptr;
  return move != nullptr && one_of(move->name, {"to", "cuda", "cpu"}) &&
         !move->node().parent()->is(NodeKind::Expression);
}

// Nobody gives a tensor attributes but its own.
bool is_given_attributes(const Event& call) {
  return std::ranges::any_of(call.site.module->tree(*call.site.unit()).nodes, [&](const Node& node) {
    return node.is(NodeKind::Attribute) && node.parent()->is(NodeKind::Assign) && &node != &node.parent()->back() &&
           call.site.at(node[0]).text() == call.site.at(*call.receiver.node).text() &&
           !one_of(node.text(), {"data", "grad", "requires_grad"});
  });
}

void check(const Event& statement, Context& context) {
  if (statement.receiver.producer == nullptr) return;
  const Event& call = *statement.receiver.producer;
  // A helper that one caller gives a tensor may be given modules by others.
  if (!statement.general || statement.ambient.expects_error ||
      !one_of(call.name, {"to", "half", "float", "double", "bfloat16", "cuda", "long", "int", "type", "type_as"}))
    return;
  const bool tensor = call.receiver.value->all([&](const Value& option) {
    return (option.is(Kind::Tensor) && !option.facts.maybe_module) ||
           (one_of(option.kind, {Kind::Unknown, Kind::Tensor}) && context.used(option.id, Use::AsTensor));
  });
  if (!tensor || is_given_attributes(call) || (call.name == "type" && call.arguments.empty()) ||
      changes_nothing(call) || is_moved_next(statement, call, context))
    return;
  // `torch.zeros(1).cuda()` is there to start the GPU.
  if (call.receiver.producer != nullptr && call.receiver.value->facts.fresh && one_of(call.name, {"cuda", "to"}))
    return;
  // A parameter is moved with its module.
  const auto is_parameter = [](const Value& option) { return option.facts.role == Role::Parameter; };
  const auto keeps_dtype = [&](const Value& option) {
    return option.facts.dtype == call.receiver.value->options()[0]->facts.dtype;
  };
  if (call.name == "to" && call.site.unit()->name == "__init__" && call.receiver.value->all(is_parameter) &&
      call.result->all(keeps_dtype))
    return;
  context
      .report(
          call.site,
          fmt::format("the result of `.{}()` is dropped: a tensor is not changed in place, as a module is", call.name))
      .help("assign the result")
      .propose(assign_result(call));
}

}  // namespace

extern const Rule kRule{
    .code = "CL409",
    .name = "discarded-cast",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Discard}),
    .check = check,
    .summary = "A tensor's `.to()`, `.half()` or `.cuda()` whose result is dropped.",
    .explanation =
        R"(On a module these calls work in place. On a tensor they return a copy, and the statement does nothing. It is not
reported if the tensor was made with that very dtype or device, or if the next use moves it anyway.)",
    .bad = R"(import torch


def narrow(table: torch.Tensor):
    table.half()
    return table
)",
    .good = R"(import torch


def narrow(table: torch.Tensor):
    table = table.half()
    return table
)",
};

}  // namespace castlint::rules::discarded_cast
