#include "analyzer/models/tensors/promotion.h"

#include "base/text.h"

namespace castlint::models {
namespace {

// Operands of a higher standing decide the dtype, unless a lower one is of a higher category.
enum class Standing : uint8_t { Scalar, ZeroDim, Dimensioned, Either };

struct Operand {
  Placement placement;
  Standing standing;
  bool any_number = false;  // an int or a float
};

std::optional<Operand> read_operand(Interpreter& ev, const Value& value, const Origin* here) {
  const Facts& facts = value.facts;
  if (value.is(Kind::Tensor) || (value.is(Kind::Array) && facts.rank.dimensioned())) {
    const Standing standing = facts.rank.scalar() ? Standing::ZeroDim
                              : facts.rank.dimensioned() || (ev.assumes_half() && is_on_stand_in(value))
                                  ? Standing::Dimensioned
                                  : Standing::Either;
    return Operand{{facts, value.origin}, standing};
  }
  const bool numpy_scalar = value.is(Kind::Array) && facts.rank.scalar();
  if (!value.is_number() && !numpy_scalar) return std::nullopt;
  if (value.is(Kind::Float) || is_float(facts.dtype)) return Operand{default_dtype(ev, here), Standing::Scalar};
  const Dtype dtype = value.is(Kind::Bool) ? Dtype::Bool : Dtype::Int64;
  const bool vague = value.is(Kind::Number) || (numpy_scalar && category(facts.dtype) != Category::Integer);
  return Operand{{{.dtype = dtype}, here}, Standing::Scalar, vague};
}

// Bit i of `zero_dim` makes the i-th operand of unknown rank a 0-dim one.
Dtype promote_all(const std::vector<Operand>& operands, uint32_t zero_dim, bool by_rank) {
  std::array<std::optional<Dtype>, 3> by_standing;
  for (const Operand& operand : operands) {
    Standing standing = operand.standing;
    if (standing == Standing::Either) {
      standing = (zero_dim & 1) != 0 ? Standing::ZeroDim : Standing::Dimensioned;
      zero_dim >>= 1;
    }
    if (!by_rank && standing == Standing::ZeroDim) standing = Standing::Dimensioned;
    std::optional<Dtype>& slot = by_standing[static_cast<size_t>(standing)];
    slot = slot ? promote(*slot, operand.placement.facts.dtype) : operand.placement.facts.dtype;
  }
  std::optional<Dtype> result;
  for (const std::optional<Dtype>& higher : by_standing) {
    if (higher) result = result ? promote_ranked(*higher, *result) : *higher;
  }
  return result.value_or(Dtype::Unknown);
}

bool lowers(Autocasts effect) { return effect == Autocasts::Lower || effect == Autocasts::Float16; }

void apply_autocast(Autocasts effect, const Autocast& autocast, std::vector<Operand>& operands, const Origin* here) {
  for (Operand& operand : operands) {
    Facts& facts = operand.placement.facts;
    if (operand.standing == Standing::Scalar || facts.dtype == Dtype::Float64) continue;
    const bool narrows = lowers(effect) && (is_float(facts.dtype) || facts.dtype == Dtype::Unknown);
    if (narrows || (effect == Autocasts::Float32 && is_half(facts.dtype))) {
      facts.dtype_certainty = evidence_if(facts.dtype == Dtype::Unknown);
      facts.dtype = effect == Autocasts::Float16 ? Dtype::Float16 : narrows ? autocast.dtype : Dtype::Float32;
      facts.source = DtypeSource::Explicit;
      operand.placement.origin = narrows ? autocast.origin : here;
    }
  }
}

// The result takes its history from the operand that has its dtype; a choice outweighs a default.
Placement inherit(Interpreter& ev, Dtype dtype, const std::vector<Operand>& operands, const Origin* here) {
  const Operand* chosen = nullptr;
  bool widens = false;
  for (const Operand& operand : operands) {
    const Facts& facts = operand.placement.facts;
    widens = widens || (is_float(facts.dtype) && facts.dtype != dtype && operand.standing >= Standing::Dimensioned);
    if (facts.dtype != dtype) continue;
    const auto weight = [](const Operand& one) {
      return std::pair(one.standing >= Standing::Dimensioned, one.placement.facts.source);
    };
    if (chosen == nullptr || weight(operand) > weight(*chosen)) chosen = &operand;
  }
  if (chosen == nullptr) return {{.dtype = dtype}, here};
  const Placement& from = chosen->placement;
  return {{.dtype = dtype, .source = from.facts.source},
          widens ? ev.values().origin(here->site, here->event, from.origin) : from.origin};
}

bool makes_fractions(const OpInfo& op) { return op.result_letter(Dtype::Int64) == 'D'; }

// An argument that is multiplied by a huge negative number is a mask, and callers give masks as integers or booleans.
bool makes_additive_mask(const Event& op) {
  if (op.op->base_name != "mul" || op.op->returns == Returns::Self || op.operands.size() != 2) return false;
  const auto is_given = [](const Value& mask) {
    if (mask.origin == nullptr || assumed_parameter(mask) != mask.origin) return false;
    // Unless the function has asked for floats, or for its dtype.
    const Site parameter = mask.origin->site;
    const Site function = parameter.at(*parameter.node->parent()->parent());
    return !contains(parameter.text(), "FloatTensor") &&
           !contains(function.text(), std::string(parameter.node->text()) + ".dtype");
  };
  const auto hides = [](const Value& factor) {
    return factor.is(Kind::Float) && factor.number() <= -1e4 && factor.known;
  };
  return (is_given(*op.operands[0].value) && hides(*op.operands[1].value)) ||
         (is_given(*op.operands[1].value) && hides(*op.operands[0].value));
}

// Removes the operands of unknown dtype, and says whether there were any.
bool drop_unknown(std::vector<Operand>& operands) {
  return std::erase_if(operands, [](const Operand& one) { return one.placement.facts.dtype == Dtype::Unknown; }) > 0;
}

Placement promoted(Interpreter& ev, const OpInfo& op, std::vector<Operand> operands, bool incomplete,
                   const Origin* here) {
  // Beside something unknown, a float tensor shows the least that the result can be.
  const bool open = drop_unknown(operands) || incomplete;
  bool guessed = open;
  const auto decides = [](const Operand& one) {
    const Dtype dtype = one.placement.facts.dtype;
    return category(dtype) >= Category::Float &&
           (one.standing == Standing::Dimensioned || (one.standing == Standing::Either && is_half(dtype)));
  };
  if (guessed && std::none_of(operands.begin(), operands.end(), decides)) return {};
  const bool by_rank = op.combine == Combine::Promote;
  const Dtype dtype = promote_all(operands, 0, by_rank);
  const auto unsure = std::count_if(operands.begin(), operands.end(),
                                    [](const Operand& one) { return one.standing == Standing::Either; });
  for (uint32_t zero_dim = 1; zero_dim < 1U << std::min<int64_t>(unsure, 4); ++zero_dim) {
    if (promote_all(operands, zero_dim, by_rank) == dtype) continue;
    // A half tensor of unknown rank is an activation. A wider one may well be a scalar, and then widens nothing.
    const auto wide_and_unsure = [&](const Operand& one) {
      return one.standing == Standing::Either && !is_half(one.placement.facts.dtype);
    };
    if (std::any_of(operands.begin(), operands.end(), wide_and_unsure)) return {};
    guessed = true;
  }
  for (const Operand& operand : operands) {
    if (operand.any_number && category(dtype) < Category::Float && !makes_fractions(op)) return {};
    const Facts& facts = operand.placement.facts;
    guessed = guessed || facts.guessed() ||
              (facts.rank_guessed() && operands.size() > 1 && facts.dtype == dtype &&
               std::any_of(operands.begin(), operands.end(), [&](const Operand& other) {
                 return other.standing != Standing::Scalar && other.placement.facts.dtype != dtype;
               }));
  }
  Placement result = inherit(ev, dtype, operands, here);
  result.facts.dtype_certainty = evidence_if(guessed);
  if (!is_half(dtype)) return result;
  // That says nothing of half precision, unless the whole model is taken to run in it.
  if (open && !ev.assumes_half()) return {};
  if (open) result.facts.dtype_certainty = Certainty::StandIn;
  for (const Operand& operand : operands)
    result.facts.dtype_certainty = weakest(result.facts.dtype_certainty, operand.placement.facts.dtype_certainty);
  return result;
}

}  // namespace

Autocasts autocast_effect(const OpInfo& op, const Autocast& autocast, DeviceKind device) {
  if (autocast.on == false || (op.on_cpu == Autocasts::No && op.on_cuda == Autocasts::No)) return Autocasts::No;
  if (!autocast.on) return Autocasts::Unknown;
  if (device != DeviceKind::Unknown && autocast.device != DeviceKind::Unknown && device != autocast.device)
    return Autocasts::No;
  if (autocast.device == DeviceKind::Cpu) return op.on_cpu;
  if (autocast.device == DeviceKind::Cuda) return op.on_cuda;
  return op.on_cpu == op.on_cuda ? op.on_cpu : Autocasts::Unknown;
}

Placement combine_operands(Interpreter& ev, const Event& event, const Facts& where) {
  const OpInfo& op = *event.op;
  const Origin* here = ev.values().origin(event.site, &event);
  std::vector<Operand> operands;
  bool incomplete = false;
  const Value* checkpoint = nullptr;
  for (const Argument& argument : event.operands) {
    if (argument.value->facts.source == DtypeSource::Checkpoint) checkpoint = argument.value;
    std::optional<Operand> operand = read_operand(ev, *argument.value, here);
    // An attribute that comes neither from the inputs nor from the weights is a setting, and so a number. So is
    // a count, even in a tensor.
    const bool divides_counts = ev.assumes_half() && makes_fractions(op) && operands.size() == 1 &&
                                operands[0].placement.facts.dtype == Dtype::Int64 &&
                                operands[0].placement.facts.rank.dimensioned();
    const bool setting = argument.value->is(Kind::Unknown) && !is_on_stand_in(*argument.value) &&
                         argument.node != nullptr && argument.node->is(NodeKind::Attribute);
    if (divides_counts && (setting || ev.values().used(argument.value->id, Use::AsInt)))
      operand = {{{.dtype = Dtype::Int64, .dtype_certainty = Certainty::StandIn}, here}, Standing::Scalar, true};
    if (operand) operands.push_back(*operand);
    incomplete = incomplete || !operand;
    if (op.combine == Combine::First) break;
  }
  const Autocast& autocast = ev.ambient().autocast;
  const Autocasts effect = autocast_effect(op, autocast, where.device);
  if (lowers(effect) && operands.empty()) operands.push_back({{}, Standing::Either});
  apply_autocast(effect, autocast, operands, here);

  Placement combined;
  const bool strict = one_of(op.combine, {Combine::Strict, Combine::StrictDims}) && effect != Autocasts::Widest;
  if (effect == Autocasts::Unknown || effect == Autocasts::Refuses || operands.empty()) {
    combined = {};
  } else if (op.combine == Combine::First) {
    if (operands[0].standing != Standing::Scalar) combined = operands[0].placement;
  } else if (strict || (op.combine == Combine::Agree && effect != Autocasts::Widest)) {
    std::erase_if(operands, [](const Operand& one) { return one.standing == Standing::Scalar; });
    incomplete = drop_unknown(operands) || incomplete;
    // Only an op that refuses a mix shows what its other operands are.
    if (incomplete && !strict && !operands.empty() && is_half(operands[0].placement.facts.dtype) && !ev.assumes_half())
      operands.clear();
    const auto agrees = [&](const Operand& one) {
      return one.placement.facts.dtype == operands[0].placement.facts.dtype;
    };
    if (!operands.empty() && std::all_of(operands.begin(), operands.end(), agrees)) {
      combined = inherit(ev, operands[0].placement.facts.dtype, operands, here);
      combined.facts.dtype_certainty =
          evidence_if((incomplete && op.combine != Combine::Strict) ||
                      std::all_of(operands.begin(), operands.end(),
                                  [](const Operand& one) { return one.placement.facts.guessed(); }));
    }
  } else if (ev.assumes_half() && makes_additive_mask(event)) {
    combined = default_dtype(ev, here);
  } else {
    combined = promoted(ev, op, std::move(operands), incomplete, here);
  }
  Facts& facts = combined.facts;
  facts = {.dtype = facts.dtype, .source = facts.source, .dtype_certainty = facts.dtype_certainty};
  copy_device(facts, where);
  if (facts.dtype == Dtype::Unknown && checkpoint != nullptr) {
    facts.source = DtypeSource::Checkpoint;
    combined.origin = checkpoint->origin;
  }
  return combined;
}

}  // namespace castlint::models
