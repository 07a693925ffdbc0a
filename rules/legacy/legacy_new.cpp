#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "base/text.h"
#include "rules/legacy/reading.h"

namespace castlint::rules::legacy_new {
namespace {

std::optional<Proposal> rewrite_new(const Event& call, const Reading& reading, const Context& context) {
  const Form form = reading.form;
  const auto plain = [](const Argument& given) {
    return given.keyword.empty() && given.stars < 2 && given.value->find(Kind::Tensor) == nullptr;
  };
  if (one_of(form, {Form::Unknown, Form::Invalid, Form::Tensor}) ||
      !std::all_of(call.arguments.begin(), call.arguments.end(), plain))
    return std::nullopt;
  if (call.receiver.value->facts.sparse || (form == Form::Array && !is_pure(*call.receiver.node))) return std::nullopt;
  // A sparse tensor's `new` takes indices, values and perhaps a size, of which none is an int.
  const auto is_int = [](const Argument& given) { return given.value->all(Kind::Int); };
  const bool may_be_sparse =
      call.arguments.positional() > 1 && call.arguments.size() < 4 && std::ranges::none_of(call.arguments, is_int);
  if (may_be_sparse &&
      one_of(call.arguments[call.arguments.size() - 1].value->kind, {Kind::Size, Kind::Shape, Kind::Tuple, Kind::List}))
    return std::nullopt;
  Proposal proposal{{&call.node()},
                    !may_be_sparse && reading.proved && tensor_proof(call.receiver.value, context) == Proof::Proved};
  Rewrite& rewrite = proposal.rewrite;
  const std::string subject = tensor_hole(rewrite, call.receiver);
  ArgumentTemplates arguments = argument_templates(call, form, rewrite);
  rewrite.before = call_source(subject + ".new", arguments.before);
  if (form == Form::Array) {
    // `new_tensor` would copy an array that `new` shares.
    rewrite.after =
        fmt::format("torch.as_tensor({0}, dtype={1}.dtype, device={1}.device)", arguments.after[0], subject);
    return proposal;
  }
  std::string_view factory = form == Form::Sequence ? "tensor" : "empty";
  if (const std::optional<Fold> fold = is_size(form) ? fold_fill(call, arguments, false, rewrite) : std::nullopt) {
    factory = fold->factory;
    rewrite.before += fold->before;
    rewrite.node = &fold->call->node();
    if (factory == "full") arguments.after = {arguments.as_tuple, fold->value};
  }
  rewrite.unwritten = factory == "empty";
  rewrite.after = call_source(fmt::format("{}.new_{}", subject, factory), arguments.after);
  return proposal;
}

void check(const Event& call, Context& context) {
  if (!is_legacy_new(call, context)) return;
  const Reading reading = read_arguments(call, context);
  Report& report = context.report(call.site, "`.new()` is a legacy tensor constructor");
  report.veto = reading.contradictory;
  if (reading.form != Form::Unknown)
    report.note(reading.origin, fmt::format("this makes the argument {}", form_description(reading.form)));
  report.help("use `.new_empty()` for a size and `.new_tensor()` for data")
      .propose(rewrite_new(call, reading, context));
}

}  // namespace

extern const Rule kRule{
    .code = "CL104",
    .name = "legacy-new",
    .severity = Severity::Warning,
    .fixes = Fixes::SafeWhereProved,
    .reads_dead_code = true,
    .events = on({EventKind::Call}),
    .check = check,
    .summary = "`x.new(...)` where `x` is known to be a tensor.",
    .explanation =
        R"(Like the legacy classes, it reads an int as a size and a list as data. The `new_*` methods say which is
meant. An array goes to `torch.as_tensor`, because `new` shares its memory and `new_tensor` copies.)",
    .bad = R"(import torch

hidden = torch.randn(2, 8)
state = hidden.new(2, 4).zero_()
)",
    .good = R"(import torch

hidden = torch.randn(2, 8)
state = hidden.new_zeros(2, 4)
)",
};

}  // namespace castlint::rules::legacy_new
