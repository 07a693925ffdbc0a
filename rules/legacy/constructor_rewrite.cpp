#include "rules/legacy/constructor_rewrite.h"

#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "base/text.h"

namespace castlint {
namespace {

// Python numbers with a float among them, for which `torch.tensor` picks the default dtype by itself.
bool holds_python_floats(const Value& data, bool& any_float) {
  if (data.assumed() || data.is(Kind::Union)) return false;
  any_float = any_float || data.is(Kind::Float);
  if (data.is_number()) return true;
  return data.known && one_of(data.kind, {Kind::List, Kind::Tuple}) &&
         std::all_of(data.items.begin(), data.items.end(),
                     [&](ValueRef item) { return holds_python_floats(*item, any_float); });
}

// Takes over `.cuda()` or `.to(device)` after `last`, and returns the device.
std::string absorb_move(const Event& last, Rewrite& rewrite, const Context& context) {
  const Event* move = last.chained();
  if (move == nullptr || last.node().parenthesised() ||
      context.world().defaults.is_patched(context.world().module, move->name))
    return {};
  if (last.site.module->source().text(move->node().span).find_first_of("\r\n") != std::string_view::npos) return {};
  std::string device;
  if (move->name == "cuda" && move->arguments.empty()) {
    device = "\"cuda\"";
    rewrite.before += ".cuda()";
  } else if (move->name == "to" && move->arguments.size() == 1 && move->arguments[0].stars == 0) {
    const Argument& given = move->arguments[0];
    const bool names_device = given.value->all([&](const Value& option) {
      return option.is(Kind::Device) || (option.is(Kind::Str) && !option.assumed()) ||
             (option.is(Kind::Unknown) && option.text == "device" &&
              tensor_proof(option.inner, context) != Proof::None);
    });
    if (!names_device || (!given.keyword.empty() && given.keyword != "device")) return {};
    device = hole(rewrite, last.site, *given.node, "device");
    rewrite.before += fmt::format(".to({}{})", given.keyword.empty() ? "" : "device=", device);
  } else {
    return {};
  }
  rewrite.node = &move->node();
  return device;
}

// A tensor argument is only viewed, so the class plays no part, except that it refuses other dtypes.
std::optional<Proposal> rewrite_view(const Event& call, const ClassTarget& target, Proposal proposal) {
  const Argument& tensor = call.arguments[0];
  if (call.arguments.size() != 1 || !tensor.positional() || !is_pure(*tensor.node) || tensor.value->facts.sparse)
    return std::nullopt;
  Rewrite& rewrite = proposal.rewrite;
  const std::string placeholder =
      rewrite.hole(*tensor.node, {.kinds = {"tensor"}, .dtype = std::string(info(target.known).name), .pure = true});
  rewrite.before = call_source(target.before, {placeholder});
  rewrite.after = fmt::format("{0}.view_as({0})", placeholder);
  // The constructor gives a plain tensor, and `view_as` keeps a subclass.
  proposal.safe = false;
  return target.cuda ? std::nullopt : std::optional(std::move(proposal));
}

}  // namespace

std::string_view factory_for(Form form) {
  return form == Form::Sequence ? "tensor" : form == Form::Array ? "as_tensor" : "empty";
}

std::optional<Proposal> rewrite_constructor(const Event& call, const Reading& reading, const Context& context) {
  const auto understood = [](const Argument& given) {
    return given.stars < 2 && one_of(given.keyword, {"", "size", "data", "device"});
  };
  if (call.indirect || reading.form == Form::Unknown || reading.form == Form::Invalid ||
      !std::all_of(call.arguments.begin(), call.arguments.end(), understood)) {
    return std::nullopt;
  }
  Proposal proposal{{&call.node()}, reading.proved};
  Rewrite& rewrite = proposal.rewrite;
  const std::optional<ClassTarget> target = class_target(call.site.at(call.node()[0]), call.callee, context, proposal);
  if (!target) return std::nullopt;
  if (reading.form == Form::Tensor) return rewrite_view(call, *target, std::move(proposal));

  // Callers may pass lists and arrays alike, and `as_tensor` is exact for both.
  const bool evident = call.general || (lone_argument(call.arguments) != nullptr &&
                                        lone_argument(call.arguments)->node->kind >= NodeKind::Tuple);
  const Form form = reading.form == Form::Sequence && !(evident && reading.proved) ? Form::Array : reading.form;
  ArgumentTemplates arguments = argument_templates(call, form, rewrite);
  std::string device = target->device;
  const Argument* given_device = call.arguments.named("device");
  if (given_device != nullptr) {
    // The class accepts only its own device type, or None for it.
    device = hole(rewrite, call.site, *given_device->node, target->cuda ? "cuda" : "cpu");
    arguments.before.push_back("device=" + device);
    proposal.safe = proposal.safe && given_device->value->proved() && given_device->value->find(Kind::None) == nullptr;
  }
  rewrite.before = call_source(target->before, arguments.before);

  std::string_view factory = factory_for(form);
  std::string dtype = target->dtype;
  const bool floating = target->dtype.empty() || is_float(target->known);
  const std::optional<Fold> fold =
      is_size(form) && given_device == nullptr ? fold_fill(call, arguments, floating, rewrite) : std::nullopt;
  if (fold) {
    factory = fold->factory;
    rewrite.before += fold->before;
    rewrite.node = &fold->call->node();
    if (factory == "full") arguments.after = {arguments.as_tuple, fold->value};
  }
  rewrite.unwritten = factory == "empty";
  bool any_float = false;
  const bool infers =
      form == Form::Sequence && holds_python_floats(*lone_argument(call.arguments)->value, any_float) && any_float;
  if (infers && dtype.empty()) rewrite.holes.back().spec.kinds = {"floats"};
  if (dtype.empty() && !infers && one_of(factory, {"tensor", "as_tensor", "full"})) dtype = "torch.get_default_dtype()";
  // Another device draws other random numbers.
  if (!target->cuda && given_device == nullptr && !factory.starts_with("rand")) {
    if (std::string moved = absorb_move(fold ? *fold->call : call, rewrite, context); !moved.empty())
      device = std::move(moved);
  }
  arguments.after.push_back(dtype.empty() ? "" : "dtype=" + dtype);
  arguments.after.push_back(device.empty() ? "" : "device=" + device);
  rewrite.after = call_source(fmt::format("torch.{}", factory), arguments.after);
  return proposal;
}

}  // namespace castlint
