#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "base/text.h"
#include "rules/device/placement.h"
#include "rules/templates.h"

namespace castlint::rules::device_compared_with_string {
namespace {

bool names_device(const Value& value) {
  return value.is_constant(Kind::Str) && device_kind(value.text) != DeviceKind::Unknown;
}
bool is_indexed(const Value& value) { return value.is(Kind::Str) && contains(value.text, ":"); }

// The strings on the other side, when it holds nothing else.
std::span<const ValueRef> strings_of(const Event& event, const Value& other) {
  const bool many = one_of(event.comparison, {Op::In, Op::NotIn});
  if (many && (!other.known || other.is(Kind::Str) || other.is(Kind::Dict))) return {};
  const std::span<const ValueRef> strings = many ? other.items : other.options();
  return std::ranges::all_of(strings, [](ValueRef one) { return names_device(*one); }) ? strings
                                                                                       : std::span<const ValueRef>();
}

// `device == "cpu" or device.type == "cpu"` allows for both kinds of argument.
bool has_second_chance(const Event& event, const Argument& subject) {
  const Node& parent = *event.node().parent();
  const std::string name(event.site.at(*subject.node).text());
  const std::string_view around = parent.is(NodeKind::Logical) ? event.site.at(parent).text() : "";
  return contains(around, name + ".type") || contains(around, "device(") || contains(around, "isinstance(");
}

std::optional<Proposal> compare_type(const Event& event, const Argument& subject, ValueRef string, const char* kinds,
                                     const std::string& after) {
  Proposal proposal{{subject.node}};
  Rewrite& rewrite = proposal.rewrite;
  rewrite.before = hole(rewrite, event.site, *subject.node, kinds);
  rewrite.after =
      fmt::format(fmt::runtime(after),
                  !after.starts_with("{") ? rewrite.before : as_receiver(rewrite.before, event.site, *subject.node));
  rewrite.context = is_indexed(*string) ? "$it == \"cpu:0\"" : "$it == \"cpu\"";
  rewrite.reference =
      is_indexed(*string) ? "torch.device($a) == torch.device(\"cpu\", 0)" : "torch.device($a).type == \"cpu\"";
  return proposal;
}

void check_sides(const Event& event, const Argument& subject, const Argument& other, Context& context) {
  const std::span<const ValueRef> strings = strings_of(event, *other.value);
  // What one caller passes as a string, others may pass as a device.
  if (strings.empty() || has_second_chance(event, subject) || (!event.general && !is_literal(*other.node))) return;
  const char* always = one_of(event.comparison, {Op::NotEqual, Op::NotIn}) ? "true" : "false";
  const Value& value = *subject.value;
  const auto is_device = [&](const Value& option) {
    return option.is(Kind::Device) || option.is(Kind::None) ||
           (option.is(Kind::Unknown) && option.text == "device" && option.inner != nullptr &&
            tensor_proof(option.inner, context) != Proof::None);
  };
  const bool any_indexed = std::ranges::any_of(strings, [](ValueRef one) { return is_indexed(*one); });
  if (value.all(is_device) && !value.all(Kind::None)) {
    // A helper that one caller gives a device may turn other callers' strings into one.
    const NameSet& words = event.site.unit()->mentions;
    const bool rebinds = bindings_visible_at(*event.site.module, *subject.node, subject.node->text()).size() > 1;
    if (!event.general && (words.has("isinstance") || rebinds)) return;
    context
        .report(event.site,
                fmt::format("on any machine, this comparison is {}: a `torch.device` never equals a string", always))
        .note(value.options()[0]->facts.device_origin, "the device is made here")
        .help(any_indexed ? "compare `str(device)`" : "compare its `.type`")
        .propose(value.find(Kind::None) != nullptr ? std::nullopt
                                                   : compare_type(event, subject, strings[0], "host-device",
                                                                  any_indexed     ? "str({})"
                                                                  : event.general ? "{}.type"
                                                                                  : "torch.device({}).type"));
    return;
  }
  ValueRef indexed = witness(&value, [&](const Value& option) {
    return is_indexed(option) && device_kind(option.text) == device_kind(strings[0]->text);
  });
  const auto never = [&](const Value& option) {
    return std::ranges::all_of(strings, [&](ValueRef one) { return equal_constants(option, *one) == false; });
  };
  if (!event.general || indexed == nullptr || any_indexed || !value.all(never) || !value.all(Kind::Str)) return;
  context
      .report(event.site,
              fmt::format("on any machine, this comparison is {}: the device has an index, and \"{}\" has none", always,
                          strings[0]->text))
      .note(indexed->origin, "the index is added here")
      .help("compare the part before the colon")
      .propose(compare_type(event, subject, strings[0], "host-index", "{}.split(\":\")[0]"));
}

void check(const Event& event, Context& context) {
  if (!one_of(event.comparison, {Op::Equal, Op::NotEqual, Op::In, Op::NotIn}) || event.node().is(NodeKind::Subscript))
    return;
  check_sides(event, event.arguments[0], event.arguments[1], context);
  if (event.comparison < Op::In) check_sides(event, event.arguments[1], event.arguments[0], context);
}

}  // namespace

extern const Rule kRule{
    .code = "CL305",
    .name = "device-compared-with-string",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Comparison}),
    .check = check,
    .summary = "A `torch.device` compared with a string, or an indexed device string compared with a bare type.",
    .explanation =
        R"(`torch.device("cpu") == "cpu"` is false, and so is `"cuda:0" == "cuda"`. Nothing raises, so the wrong branch is
taken on every machine.)",
    .bad = R"(import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
workers = 4 if device == "cuda" else 0
)",
    .good = R"(import torch

device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
workers = 4 if device.type == "cuda" else 0
)",
};

}  // namespace castlint::rules::device_compared_with_string
