#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "base/text.h"
#include "rules/legacy/reading.h"

namespace castlint::rules::size_passed_as_data {
namespace {

bool takes_data(const Value& callee) {
  return callee.is_external("torch.tensor") || (callee.is(Kind::Partial) && callee.inner->is_external("torch.tensor") &&
                                                callee.origin->event->arguments.positional() == 1);
}

bool is_size_value(const Value& value) { return one_of(value.kind, {Kind::Int, Kind::Size, Kind::Shape}); }

// What shows that a size was meant; empty when nothing does.
std::string_view evidence(const Event& call, const Value& factory) {
  const Arguments& arguments = call.arguments;
  if (arguments.named("size") != nullptr) return "it has no `size=`, and raises";
  if (arguments.empty()) return {};
  const Value& first = *arguments[0].value;
  if (arguments[0].stars == 1)
    return first.is(Kind::Size) || first.is(Kind::Shape) ? "it raises for more than one dimension" : "";
  if (arguments.positional() > 1) {
    const auto may_be_int = [](const Value& option) { return option.is(Kind::Unknown) || option.is(Kind::Int); };
    return first.all(may_be_int) && arguments[1].value->all(may_be_int) ? "it raises for several arguments" : "";
  }
  if (!arguments[0].positional() || !first.all(is_size_value) || first.number() == 0.0) return {};
  const Event* next = call.chained();
  const bool filled = next != nullptr && one_of(next->name, {"zero_", "fill_", "uniform_", "normal_", "random_"});
  // Under the name of a legacy class, a lone int has always been a size.
  const bool legacy_name =
      factory.is(Kind::Partial) && find_dtype(&DtypeInfo::legacy, call.node()[0].text()) != Dtype::Unknown;
  return filled || legacy_name || call.callee->find(Kind::LegacyType) != nullptr
             ? "it makes a tensor that holds the size"
             : "";
}

// The keywords that a partial of `torch.tensor` adds, as templates; nothing when they cannot be written here.
std::optional<std::vector<std::string>> bound_options(const Event& call, const Value& partial, Rewrite& rewrite) {
  const Node& callee = call.node()[0];
  const Dtype named = find_dtype(&DtypeInfo::legacy, callee.text());
  if (named != Dtype::Unknown && callee.is(NodeKind::Attribute) && callee[0].is(NodeKind::Call) &&
      imported_path(*call.site.module, callee[0][0]).ends_with(".get_accelerator")) {
    rewrite.holes.push_back({"device",
                             {.kinds = {"cpu"}, .pure = true},
                             nullptr,
                             std::string(call.site.at(callee[0]).text()) + ".device_name()"});
    return {{"dtype=" + dtype_source(named), "device=$device"}};
  }
  if (call.callee != &partial) return std::nullopt;
  std::vector<std::string> options;
  for (const Argument& bound : partial.origin->event->arguments.after(1)) {
    const Value& value = *bound.value;
    if (bound.keyword == "dtype" && value.is(Kind::Dtype) && value.facts.dtype != Dtype::Unknown) {
      options.push_back("dtype=" + dtype_source(value.facts.dtype));
    } else if (bound.keyword == "device" && value.is_constant(Kind::Str) && one_of(value.text, {"cpu", "cuda"})) {
      options.push_back(fmt::format("device=\"{}\"", value.text));
    } else {
      return std::nullopt;
    }
  }
  return options;
}

std::optional<Proposal> repair(const Event& call, const Value& factory) {
  const bool direct = call.calls("torch.tensor");
  const Argument* lone = lone_argument(call.arguments);
  const Form form = lone != nullptr                ? (lone->value->all(Kind::Int) ? Form::Count : Form::Size)
                    : call.arguments[0].stars == 1 ? Form::Size
                                                   : Form::Sizes;
  Proposal proposal{{&call.node()}};
  Rewrite& rewrite = proposal.rewrite;
  ArgumentTemplates arguments = argument_templates(call, form, rewrite);
  std::optional<std::vector<std::string>> options;
  if (direct) options.emplace();
  if (factory.is(Kind::Partial)) options = bound_options(call, factory, rewrite);
  if (!options) return std::nullopt;
  for (const Argument& given : call.arguments) {
    if (given.stars == 2 || (!direct && !one_of(given.keyword, {"", "size"}))) return std::nullopt;
    if (one_of(given.keyword, {"", "size"})) continue;
    const char* kinds = given.keyword == "dtype" ? "float-dtype" : given.keyword == "device" ? "device" : "bool";
    options->push_back(fmt::format("{}={}", given.keyword, hole(rewrite, call.site, *given.node, kinds)));
  }
  const auto make = [&](std::string_view name, std::vector<std::string> given) {
    given.insert(given.end(), options->begin(), options->end());
    return call_source(fmt::format("torch.{}", name), given);
  };
  const std::optional<Fold> fold = fold_fill(call, arguments, false, rewrite);
  rewrite.before = make("tensor", arguments.before);
  rewrite.assumes = {"device"};
  if (!fold) {
    rewrite.after = make("empty", arguments.after);
    rewrite.unwritten = true;
    rewrite.reference =
        fmt::format("unwritten({}, {}.shape)", make("tensor", {"[]"}), call_source("torch.zeros", arguments.after));
    return proposal;
  }
  // `torch.full` would take its dtype from the value.
  const bool typed = std::ranges::any_of(*options, [](const std::string& one) { return one.starts_with("dtype="); });
  rewrite.node = &fold->call->node();
  rewrite.before += fold->before;
  rewrite.reference = make("empty", arguments.after) + fold->before;
  rewrite.after = fold->factory != "full" ? make(fold->factory, arguments.after)
                  : typed                 ? make("full", {arguments.as_tuple, fold->value})
                                          : rewrite.reference;
  return proposal;
}

void check(const Event& call, Context& context) {
  ValueRef factory = call.indirect ? nullptr : call.callee->find(takes_data);
  const std::string_view outcome = factory != nullptr ? evidence(call, *factory) : "";
  if (outcome.empty()) return;
  const std::string callee = quoted(call.site.at(call.node()[0]));
  const bool partial = factory->is(Kind::Partial);
  context
      .report(call.site, fmt::format("{} {} data, not sizes: {}", callee,
                                     partial ? "may be a partial of `torch.tensor`, which takes" : "takes", outcome))
      .note(partial ? factory->origin : nullptr, "the partial is made here")
      .help("use `torch.empty`, `torch.zeros` or a `new_*` method for sizes")
      .propose(repair(call, *factory));
}

}  // namespace

extern const Rule kRule{
    .code = "CL108",
    .name = "size-passed-as-data",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .supersedes = "CL101",
    .events = on({EventKind::Call}),
    .calls = Calls::OfLibraries,
    .check = check,
    .summary = "Sizes given to `torch.tensor`, or to a factory that may be a partial of it.",
    .explanation =
        R"(This is what replacing a legacy class with `torch.tensor` leaves behind. Several sizes raise, and one
size silently becomes a tensor that holds the number. DeepSpeed's `get_accelerator().FloatTensor` and its kin have been
such partials on CUDA since 0.13.3.

`torch.tensor(x.shape)` alone is ordinary code. A report needs evidence that a size was meant: several arguments, `size=`,
a chained fill, or a factory that bears the name of a legacy class.)",
    .bad = R"(import torch

counts = torch.tensor(4, 8, dtype=torch.long).zero_()
)",
    .good = R"(import torch

counts = torch.zeros(4, 8, dtype=torch.long)
)",
};

}  // namespace castlint::rules::size_passed_as_data
