// How many dimensions an op's result has. All that matters is whether there are any, but indexing needs the count.
#include "analyzer/models/tensors/promotion.h"
#include "base/text.h"

namespace castlint::models {
namespace {

Rank rank_of(const Value& value) {
  if (value.is_number()) return Rank::of(0);
  return value.is(Kind::Tensor) || value.is(Kind::Array) ? value.facts.rank : Rank();
}

Rank broadcast(Rank a, Rank b) { return {std::max(a.least, b.least), a.exact && b.exact}; }

Rank reduced(Interpreter& ev, const OpInfo& op, Arguments arguments, Rank input) {
  ValueRef dim = op_argument(op, arguments, "dim");
  if (dim == nullptr) dim = arguments.value("axis");
  ValueRef keep = op_argument(op, arguments, "keepdim");
  if (keep == nullptr) keep = arguments.value("keepdims");
  const std::optional<bool> kept = keep == nullptr ? false : keep->known ? ev.truth(keep) : std::nullopt;
  if (!kept || arguments.spread()) return {};
  if (*kept) return input;
  if (dim == nullptr || dim->is(Kind::None)) return Rank::of(0);
  if (dim->is(Kind::Int)) return input.plus(-1);
  const auto dims = ev.items(dim);
  return dims && !dims->empty() ? input.plus(-static_cast<int>(dims->size())) : Rank();
}

}  // namespace

ValueRef op_argument(const OpInfo& op, Arguments arguments, std::string_view name) {
  for (size_t position = 0; position < op.parameters.size(); ++position) {
    if (op.parameters[position].name == name) return arguments.value(position, name);
  }
  return arguments.value(name);
}

Rank result_rank(Interpreter& ev, const OpInfo& op, Arguments arguments, Arguments operands) {
  const Rank first = operands.empty() ? Rank() : rank_of(*operands[0].value);
  switch (op.shaping) {
    case Shaping::Broadcast: {
      Rank rank = Rank::of(0);
      for (const Argument& given : arguments) {
        // Masks and conditions broadcast too, though their dtypes do not count.
        if (given.value->is(Kind::Tensor) || given.value->opaque()) rank = broadcast(rank, rank_of(*given.value));
      }
      for (const Argument& operand : operands) rank = broadcast(rank, rank_of(*operand.value));
      rank.exact = rank.exact && std::none_of(arguments.begin(), arguments.end(),
                                              [](const Argument& given) { return given.value->is(Kind::Union); });
      return rank;
    }
    case Shaping::Keep: return first;
    case Shaping::Reduce: return reduced(ev, op, arguments, first);
    case Shaping::Reshape: return rank_of_sizes(ev, arguments.after(1));
    case Shaping::Grow: return first.plus(1);
    case Shaping::Shrink: return first.plus(-1);
    case Shaping::Loss: {
      ValueRef reduction = op_argument(op, arguments, "reduction");
      const bool plain =
          arguments.named("reduce") == nullptr && !arguments.spread() && arguments.positional() <= op.parameters.size();
      return plain && (reduction == nullptr || (reduction->is_constant(Kind::Str) && reduction->text != "none"))
                 ? Rank::of(0)
                 : Rank();
    }
    case Shaping::MatMul: {
      const Rank second = operands.size() > 1 ? rank_of(*operands[1].value) : Rank();
      if (first.least >= 2 && second.least >= 2) return broadcast(first, second);
      if (first.exact && second.exact) return broadcast(first, second).plus(-1);
      return Rank::at_least(std::max(first.least, second.least) >= 2 ? 1 : 0);
    }
    case Shaping::Scalar: return Rank::of(0);
    case Shaping::Dimensioned: return Rank::at_least(1);
    case Shaping::Matrix: return Rank::of(2);
    case Shaping::Squeeze:
      return arguments.size() == 2 && arguments[1].value->is(Kind::Int) ? Rank::at_least(first.plus(-1).least) : Rank();
    case Shaping::Any: return {};
  }
  return {};
}

}  // namespace castlint::models
