#include "rules/legacy/reading.h"

#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "base/text.h"

namespace castlint {
namespace {

uint32_t storage_of(const Event& call) {
  ValueRef made = call.result->find([](const Value& option) { return option.facts.storage != 0; });
  return made == nullptr ? 0 : made->facts.storage;
}

bool is_filled(const Event& call, const Context& context) {
  const Event* next = call.chained();
  return context.used(storage_of(call), Use::Filled) ||
         (next != nullptr && one_of(next->name, {"zero_", "fill_", "uniform_", "normal_", "random_", "bernoulli_"}));
}

// What the rest of the function shows about an option that could be either.
Form form_from_use(const Value& option, const Event& call, const Context& context) {
  if (option.is(Kind::Number)) return Form::Count;
  if (option.is(Kind::Array)) return option.facts.rank.scalar() ? Form::Unknown : Form::Array;
  if (option.is(Kind::Shape)) {
    return is_filled(call, context) || (option.inner != nullptr && context.used(option.inner, Use::AsTensor))
               ? Form::Size
               : Form::Unknown;
  }
  if (!option.opaque() || context.used(option.id, Use::AsTensor)) return Form::Unknown;
  const bool size = context.used(option.id, Use::AsInt) || is_filled(call, context);
  const bool data = context.used(option.id, Use::AsSequence) || context.used(storage_of(call), Use::Read);
  return size == data ? Form::Unknown : size ? Form::Count : Form::Array;
}

Reading read_starred(const Event& call, const Context& context) {
  const Value& spread = *call.arguments[0].value;
  if (call.arguments[0].stars == 1 && (spread.is(Kind::Size) || spread.is(Kind::Shape))) return {Form::Size};
  const bool ints = spread.known && !spread.items.empty() &&
                    std::all_of(spread.items.begin(), spread.items.end(),
                                [](ValueRef item) { return item->all(Kind::Int) && item->proved(); });
  if (ints && !spread.is(Kind::Union)) return {Form::Sizes, spread.proved()};
  const bool some_ints = spread.inner != nullptr && spread.inner->all(Kind::Int);
  return {is_filled(call, context) || some_ints || call.arguments.positional() > 0 ? Form::Sizes : Form::Unknown};
}

std::string data_kinds(const Value& value, Form form) {
  if (form == Form::Array) return value.all(Kind::Array) ? "array" : "array sequence";
  if (form == Form::Size) return value.all(Kind::Size) || value.all(Kind::Shape) ? "size" : "size count";
  return form == Form::Count ? "count" : form == Form::Tensor ? "tensor" : "sequence";
}

}  // namespace

Reading read_arguments(const Event& call, const Context& context) {
  const Arguments& arguments = call.arguments;
  const Argument* lone = lone_argument(arguments);
  const Form form = form_of(arguments);
  if (lone == nullptr) {
    const bool keywords =
        std::any_of(arguments.begin(), arguments.end(), [](const Argument& given) { return given.stars == 2; });
    return form == Form::Unknown && !keywords ? read_starred(call, context) : Reading{form, form != Form::Unknown};
  }
  const Value& value = *lone->value;
  ValueRef traced = value.find([](const Value& option) { return option.origin != nullptr; });
  Reading reading{form, form != Form::Unknown && (value.proved() || lone->keyword == "size"), false,
                  traced != nullptr ? traced->origin : nullptr};
  if (form != Form::Unknown) return reading;
  // Options that say nothing are taken to be like those that do.
  for (ValueRef option : value.options()) {
    Form own = option->is(Kind::None) ? Form::Unknown : form_of(*option);
    if (own == Form::Unknown) own = form_from_use(*option, call, context);
    if (own == Form::Sequence) own = Form::Array;
    if (own == Form::Unknown || own == reading.form) continue;
    reading.contradictory =
        reading.contradictory || (reading.form != Form::Unknown && !(is_size(own) && is_size(reading.form)));
    reading.form = std::max(reading.form, own);
  }
  if (reading.contradictory || reading.form == Form::Invalid) reading.form = Form::Unknown;
  return reading;
}

std::string_view form_description(Form form) {
  return is_size(form) ? "a size" : form == Form::Tensor ? "a tensor" : "data";
}

ArgumentTemplates argument_templates(const Event& call, Form form, Rewrite& rewrite) {
  ArgumentTemplates result;
  bool starred = false;
  for (const Argument& given : call.arguments) {
    if (!given.keyword.empty() && !one_of(given.keyword, {"size", "data"})) continue;
    const bool unpacked_size = given.stars == 1 && form == Form::Size;
    const std::string kinds = unpacked_size             ? "shape"
                              : given.stars == 1        ? "dimensions"
                              : form == Form::Sizes     ? "dimension"
                              : given.keyword == "size" ? "dimensions"
                                                        : data_kinds(*given.value, form);
    const std::string placeholder = hole(rewrite, call.site, *given.node, kinds, form == Form::Sequence);
    const std::string prefix = given.stars == 1 ? "*" : given.keyword.empty() ? "" : std::string(given.keyword) + "=";
    result.before.push_back(prefix + placeholder);
    result.after.push_back(unpacked_size ? placeholder : prefix + placeholder);
    starred = starred || !prefix.empty();
  }
  if (form == Form::Nothing) result.after = {"0"};
  const Argument* lone = lone_argument(call.arguments);
  if (form == Form::Size && (lone == nullptr || (lone->keyword.empty() && lone->value->find(Kind::Int) == nullptr)))
    result.as_tuple = result.after[0];
  if (form == Form::Sizes && !starred) result.as_tuple = "(" + join(result.after, ", ") + ")";
  if (form == Form::Count && lone->value->all(Kind::Int)) result.as_tuple = "(" + result.after[0] + ",)";
  return result;
}

std::optional<Fold> fold_fill(const Event& call, const ArgumentTemplates& sizes, bool may_draw, Rewrite& rewrite) {
  const Event* next = call.chained();
  if (next == nullptr || call.node().parenthesised() || next->arguments.size() != next->arguments.positional())
    return std::nullopt;
  const auto on_one_line = [&](Span span) {
    return call.site.module->source().text(span).find_first_of("\r\n") == std::string_view::npos;
  };
  if (!on_one_line({call.node().span.end, next->node().span.end})) return std::nullopt;
  const std::string before = fmt::format(".{}()", next->name);
  if (next->arguments.empty()) {
    if (next->name == "zero_") return Fold{"zeros", before, "", next};
    if (may_draw && one_of(next->name, {"uniform_", "normal_"}))
      return Fold{next->name == "uniform_" ? "rand" : "randn", before, "", next};
  }
  if (next->name != "fill_" || next->arguments.size() != 1) return std::nullopt;
  const Argument& fill = next->arguments[0];
  const bool constant = is_literal(*fill.node) && !fill.node->is(NodeKind::Unary);
  if (constant && (fill.value->number() == 0.0 || fill.value->number() == 1.0)) {
    const std::string_view written = fill.value->is(Kind::Bool)    ? fill.node->text()
                                     : fill.value->number() == 0.0 ? "0"
                                                                   : "1";
    return Fold{fill.value->number() == 0.0 ? "zeros" : "ones", fmt::format(".fill_({})", written), "", next};
  }
  const bool number = fill.value->proved() && fill.value->all([](const Value& option) { return option.is_number(); });
  if (!number || sizes.as_tuple.empty() || !on_one_line(call.node().span)) return std::nullopt;
  const std::string value = hole(rewrite, call.site, *fill.node, "number", true);
  return Fold{"full", fmt::format(".fill_({})", value), value, next};
}

bool is_legacy_new(const Event& call, const Context& context) {
  if (call.name != "new" || call.callee->find(Kind::Function) != nullptr) return false;
  ValueRef receiver = call.receiver.value;
  // `x.data` is a tensor when `x` is.
  if (receiver->is(Kind::Unknown) && receiver->text == "data") receiver = receiver->inner;
  return tensor_proof(receiver, context) != Proof::None;
}

}  // namespace castlint
