#include <fmt/core.h>

#include <cmath>

#include "analyzer/python/references.h"
#include "base/text.h"
#include "rules/legacy/class_target.h"
#include "rules/legacy/reading.h"

namespace castlint::rules::integers_through_float {
namespace {

// Whether `data` may hold an integer above `limit`, and holds no floats, which are cut on purpose.
bool may_be_rounded(const Value& data, double limit, bool& floats) {
  floats = floats || data.is(Kind::Float) || is_float(data.facts.dtype);
  if (data.is(Kind::Array)) return data.facts.dtype == Dtype::Unknown || info(data.facts.dtype).largest > limit;
  if (data.is_number()) return !data.is(Kind::Bool) && std::abs(data.number().value_or(HUGE_VAL)) > limit;
  if (!one_of(data.kind, {Kind::List, Kind::Tuple, Kind::Union})) return !data.is(Kind::Range);
  bool rounded = data.inner != nullptr && may_be_rounded(*data.inner, limit, floats);
  for (ValueRef item : data.items) rounded = may_be_rounded(*item, limit, floats) || rounded;
  return rounded;
}

// Whether the code that computes `data` in its function multiplies, shifts, hashes or reads a clock, or holds a long
// number. Labels, lengths and positions, which are most of such data, stay far below the limit.
bool may_grow_large(Site data, int depth = 0) {
  constexpr size_t kLongNumber = 8;  // the digits of 2**24
  bool large = false;
  walk(*data.node, [&](const Node& node) {
    const bool product = node.is(NodeKind::Binary) && one_of(node.op, {Op::Multiply, Op::Power, Op::ShiftLeft}) &&
                         !node[0].is(NodeKind::List) && !node[1].is(NodeKind::List);
    large = large || product || (node.is(NodeKind::Integer) && node.span.size() >= kLongNumber) ||
            (node.is(NodeKind::Call) && one_of(node[0].text(), {"hash", "id", "time", "time_ns", "timestamp", "tell",
                                                                "cumsum", "getrandbits", "numel"}));
    const std::optional<References> places = !large && depth < 2 && node.is(NodeKind::Name) && node.op != Op::Store
                                                 ? find_references(*data.module, node)
                                                 : std::nullopt;
    if (!places) return;
    for (const Node* binding : places->bindings) {
      const Node& statement = *binding->parent();
      large = large || (statement.is(NodeKind::Assign) && may_grow_large(data.at(statement), depth + 1));
    }
    for (const Node* use : places->uses) {
      const Node& method = *use->parent();
      large = large || (method.is(NodeKind::Attribute) && one_of(method.text(), {"append", "extend"}) &&
                        may_grow_large(data.at(*method.parent()), depth + 1));
    }
  });
  return large;
}

// The cast to int32 or int64 that is chained to `call`, perhaps after moves and views.
const Event* integer_cast(const Event& call) {
  for (const Event* next = call.chained(); next != nullptr; next = next->chained()) {
    const Dtype dtype = next->result->options()[0]->facts.dtype;
    if (one_of(next->name, {"long", "int", "to", "type"}) && (dtype == Dtype::Int64 || dtype == Dtype::Int32))
      return next;
    if (!one_of(next->name, {"to", "cuda", "view", "reshape", "unsqueeze", "squeeze"})) break;
  }
  return nullptr;
}

std::optional<Proposal> repair(const Event& call, const Event& cast, const Context& context) {
  const Dtype dtype = cast.result->options()[0]->facts.dtype;
  const bool plain =
      cast.arguments.empty() || (cast.arguments.size() == 1 && cast.arguments[0].value->is(Kind::Dtype) &&
                                 cast.arguments[0].node->is(NodeKind::Attribute));
  if (&cast != call.chained() || !plain || call.node().parenthesised() || call.arguments.size() != 1)
    return std::nullopt;
  Proposal proposal{{&cast.node()}};
  Rewrite& rewrite = proposal.rewrite;
  const std::optional<ClassTarget> target = class_target(call.site.at(call.node()[0]), call.callee, context, proposal);
  if (!target) return std::nullopt;
  const std::string data = hole(rewrite, call.site, *call.arguments[0].node, "ints");
  rewrite.before = fmt::format("{}({}).to({})", target->before, data, dtype_source(dtype));
  rewrite.after = call_source(
      "torch.tensor", {data, "dtype=" + dtype_source(dtype), target->device.empty() ? "" : "device=" + target->device});
  rewrite.reference = fmt::format("exactly({}).to({})", data, dtype_source(dtype));
  return proposal;
}

void check(const Event& call, Context& context) {
  ValueRef legacy = call.indirect ? nullptr : legacy_option(call.callee);
  const Event* cast = legacy != nullptr ? integer_cast(call) : nullptr;
  const Argument* data = cast != nullptr ? lone_argument(call.arguments) : nullptr;
  if (data == nullptr || legacy->facts.sparse) return;
  const Dtype through = legacy->legacy().is_base() ? Dtype::Float32 : legacy->facts.dtype;
  const Form form = read_arguments(call, context).form;
  if (!is_float(through) || through == Dtype::Float64 || !one_of(form, {Form::Sequence, Form::Array, Form::Unknown}))
    return;
  bool floats = false;
  const double limit = info(through).exact_integers;
  if (!may_be_rounded(*data->value, limit, floats) || floats) return;
  if (through == Dtype::Float32 && !may_grow_large(call.site.at(*data->node))) return;
  context
      .report(call.site,
              fmt::format("these integers pass through {}, which rounds those above {:.0f}", info(through).name, limit))
      .help("build the tensor with its integer `dtype=` at once")
      .propose(form != Form::Unknown ? repair(call, *cast, context) : std::nullopt);
}

}  // namespace

extern const Rule kRule{
    .code = "CL111",
    .name = "integers-through-float",
    .severity = Severity::Warning,
    .fixes = Fixes::Unsafe,
    .supersedes = "CL101",
    .events = on({EventKind::Call}),
    .calls = Calls::OfLibraries,
    .check = check,
    .summary = "`torch.Tensor(data).long()`, which rounds large integers.",
    .explanation =
        R"(The data is first stored as float32, which holds integers exactly only up to 2**24: 16777217 comes back
as 16777216. Offsets into large images, hashes and timestamps go past that, so it is reported where the function computes the data
from a product, a shift, a hash, a clock or a large constant. Other such calls are left to CL101.)",
    .bad = R"(import torch


def offsets(points, width):
    return torch.Tensor([row * width + col for row, col in points]).long()
)",
    .good = R"(import torch


def offsets(points, width):
    return torch.tensor([row * width + col for row, col in points], dtype=torch.long, device="cpu")
)",
};

}  // namespace castlint::rules::integers_through_float
