#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "base/text.h"
#include "rules/promotion/dtype_fixes.h"

namespace castlint::rules::checkpoint_dtype_drift {
namespace {

std::string with_check(std::string_view advice) {
  return fmt::format("{}; `castlint checkpoint OLD NEW` shows what a conversion changed", advice);
}

// The file, the function or one of its names says that float32 is the purpose.
bool means_float32(Site site) {
  const SourceFile& source = site.module->source();
  const std::string_view file = std::string_view(source.path()).substr(source.path().rfind('/') + 1);
  const std::string text =
      replace_all(lowercase(source.text(site.unit()->span)), "torch.float32", "") + lowercase(file);
  return contains(text, "fp32") || contains(text, "float32") || contains(text, "full_precision") ||
         contains(text, "upcast");
}

// One number that sums up a larger tensor, such as the best loss, is no weight.
bool is_statistic(const Value& tensor) {
  const Event* made = creation_of(tensor)->event;
  return tensor.facts.rank.scalar() && made != nullptr && made->result != nullptr && !made->result->facts.rank.scalar();
}

// `loaded.float()`, on every path.
bool widens_loaded(const Value& tensor) {
  const Event* cast = tensor.origin->event;
  if (cast == nullptr || cast->kind != EventKind::Call || cast->receiver.value == nullptr ||
      !one_of(cast->name, {"float", "double", "to"}))
    return false;
  for (const Node* node = cast->site.node; node != nullptr; node = node->parent()) {
    if (node->is(NodeKind::Conditional) ||
        (node->is(NodeKind::If) && !contains(cast->site.at((*node)[0]).text(), "__name__")))
      return false;
  }
  return cast->receiver.value->facts.source == DtypeSource::Checkpoint && tensor.facts.dtype >= Dtype::Float32;
}

std::optional<Proposal> drop_cast(const Event& cast) {
  if (!cast.arguments.empty()) return std::nullopt;
  Proposal proposal{{&cast.node()}};
  Rewrite& rewrite = proposal.rewrite;
  rewrite.after = hole(rewrite, cast.site, *cast.receiver.node, "activation");
  rewrite.before = fmt::format("{}.{}()", rewrite.after, cast.name);
  rewrite.reference = rewrite.after + ".clone()";
  return proposal;
}

// `value.half()` for each value of a state dict, where one of them is an integer buffer.
void check_rounding(const Value& tensor, const Event& save, Context& context) {
  const Event* cast = tensor.origin->event;
  if (cast == nullptr || cast->kind != EventKind::Call || cast->receiver.node == nullptr ||
      !is_half(tensor.facts.dtype) || !one_of(cast->name, {"half", "bfloat16", "to", "type"}) || !cast->certain())
    return;
  ValueRef integers = witness(cast->receiver.value, [](const Value& one) {
    return category(one.facts.dtype) == Category::Integer && one.facts.rank.dimensioned();
  });
  const Node* parent = cast->node().parent();
  const bool of_each = parent->is(NodeKind::Pair)
                           ? parent->parent()->is(NodeKind::Comprehension)
                           : parent->is(NodeKind::Assign) && (*parent)[0].is(NodeKind::Subscript) &&
                                 parent->parent()->parent() != nullptr && parent->parent()->parent()->is(NodeKind::For);
  if (integers == nullptr || !of_each) return;
  std::optional<Proposal> proposal;
  if (cast->arguments.empty() && is_pure(*cast->receiver.node)) {
    Rewrite& rewrite = proposal.emplace(Proposal{{&cast->node()}}).rewrite;
    const std::string value = hole(rewrite, cast->site, *cast->receiver.node, "tensor");
    rewrite.before = fmt::format("{}.{}()", value, cast->name);
    rewrite.after = fmt::format("{} if {}.is_floating_point() else {}", rewrite.before, value, value);
    rewrite.reference = fmt::format("{0}.to({1} if {0}.dtype.is_floating_point else {0}.dtype)", value,
                                    dtype_source(tensor.facts.dtype));
  }
  context
      .report(cast->site, fmt::format("this also casts the integer entries to {}, which rounds those above {}",
                                      name_of(tensor.facts.dtype), info(tensor.facts.dtype).exact_integers))
      .note(integers->origin, "one is made here")
      .note(save.site, "they are saved here")
      .help(with_check("cast only the floating-point entries"))
      .propose(std::move(proposal));
}

// The load whose weights are added up in a tensor that is made at `creation`, or null.
const Origin* summed_load(const Origin* creation, const Context& context) {
  for (const Event* op : context.events()) {
    if (op->kind == EventKind::Op && op->op->base_name == "add" && op->operands.size() == 2 &&
        op->operands[1].value->facts.source == DtypeSource::Checkpoint && op->operands[0].value->origin != nullptr &&
        creation_of(*op->operands[0].value)->site.node == creation->site.node)
      return op->operands[1].value->origin;
  }
  return nullptr;
}

void check(const Event& save, Context& context) {
  if (!save.calls("torch.save") && !save.calls("safetensors.torch.save_file")) return;
  if (save.site.unit()->name.starts_with("test_")) return;  // it makes up a checkpoint, and nobody keeps that
  const Origin* load = nullptr;
  bool adds_floats = false;
  const auto is_added_float = [](const Value& tensor) {
    return is_float(tensor.facts.dtype) && tensor.facts.source == DtypeSource::Default && !is_statistic(tensor) &&
           !means_float32(creation_of(tensor)->site);
  };
  for (const Argument& leaf : save.operands) {
    if (leaf.value->facts.source == DtypeSource::Checkpoint) load = leaf.value->origin;
    adds_floats =
        adds_floats || (leaf.value->is(Kind::Tensor) && leaf.value->origin != nullptr && is_added_float(*leaf.value));
  }
  for (const Argument& leaf : save.operands) {
    const Value& tensor = *leaf.value;
    if (!tensor.is(Kind::Tensor) || tensor.origin == nullptr || tensor.facts.dtype == Dtype::Unknown) continue;
    check_rounding(tensor, save, context);
    if (widens_loaded(tensor) && !means_float32(tensor.origin->site)) {
      context
          .report(tensor.origin->site, fmt::format("this widens the loaded weights to {}, so a half checkpoint grows",
                                                   name_of(tensor.facts.dtype)))
          .note(tensor.origin->event->receiver.value->origin, "they are loaded here")
          .note(save.site, "and saved here")
          .help(with_check("keep the checkpoint's dtype"))
          .propose(drop_cast(*tensor.origin->event));
      continue;
    }
    // An integer mask often matches the target's buffer, so it counts only beside a float that is surely foreign.
    const bool integer = adds_floats && category(tensor.facts.dtype) == Category::Integer &&
                         tensor.origin->event != nullptr && tensor.origin->event->kind == EventKind::Call &&
                         tensor.origin->event->arguments.named("dtype") != nullptr;
    if (const Origin* summed =
            load == nullptr && is_added_float(tensor) ? summed_load(creation_of(tensor), context) : nullptr) {
      context
          .report(creation_of(tensor)->site,
                  fmt::format("the loaded weights are added up here and saved as {}, whatever their dtype",
                              name_of(tensor.facts.dtype)))
          .note(summed, "they are loaded here")
          .note(save.site, "and saved here")
          .help(with_check("cast the result back to the dtype of the loaded tensor"));
    }
    // A program that resumes its training adds state of its own, which no converter does.
    if (load == nullptr || (!integer && !is_added_float(tensor)) || save.site.module->mentions("backward") ||
        is_made_empty(*creation_of(tensor)) || creation_of(tensor)->site.unit()->name == "__init__" ||
        load->site.unit()->name == "__init__")
      continue;
    const Origin& creation = integer ? *tensor.origin : *creation_of(tensor);
    const auto loaded_tensor = [&](const Value& other) {
      return other.facts.source == DtypeSource::Checkpoint &&
             (other.is(Kind::Tensor) || context.used(other.id, Use::AsTensor));
    };
    context
        .report(creation.site, fmt::format("{} is saved as {} beside loaded weights, whatever their dtype",
                                           quoted(creation.site), name_of(tensor.facts.dtype)))
        .note(load, "the checkpoint is loaded here")
        .note(save.site, "and saved here")
        .help(with_check("take the dtype from a loaded tensor"))
        .propose(creation.event != nullptr ? make_like_neighbour(*creation.event, loaded_tensor) : std::nullopt);
  }
}

}  // namespace

extern const Rule kRule{
    .code = "CL403",
    .name = "checkpoint-dtype-drift",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .supersedes = "CL406",
    .events = on({EventKind::Call}),
    .calls = Calls::OfLibraries,
    .check = check,
    .summary =
        "A converter saves tensors of a fixed dtype beside those that it loaded, widens the loaded ones, or rounds "
        "integer buffers.",
    .explanation =
        R"(A half checkpoint then comes out with mixed dtypes, and loaders that take the dtype from the weights choose wrongly. That includes an
average of checkpoints. A cast of every entry to half precision also rounds position ids and other integer buffers. An added
integer tensor is reported only beside such a float. Nothing is reported where a name says that float32 is the purpose,
where the widening depends on a condition, or in a test.)",
    .bad = R"(import torch


def convert(source, target):
    weight = torch.load(source)["weight"].t()
    torch.save({"weight": weight, "bias": torch.zeros(8)}, target)
)",
    .good = R"(import torch


def convert(source, target):
    weight = torch.load(source)["weight"].t()
    torch.save({"weight": weight, "bias": torch.zeros(8, dtype=weight.dtype)}, target)
)",
};

}  // namespace castlint::rules::checkpoint_dtype_drift
