// Which operands an op refuses for their dtypes.
#include "analyzer/models/tensors/promotion.h"
#include "base/text.h"

namespace castlint::models {
namespace {

bool is_castable(Dtype dtype) { return is_half(dtype) || dtype == Dtype::Float32; }

// The rows were measured without the arguments that choose another kernel.
bool leaves_the_table(const OpInfo& op, const Argument& given) {
  // Its modes are branches of one kernel.
  if (given.keyword == "mode") return op.base_name != "grid_sample";
  return given.stars > 0 || given.value->find(Kind::Dtype) != nullptr || given.value->facts.sparse ||
         one_of(given.keyword, {"dtype", "out", "out_dtype", "rounding_mode", "training", "train", "reduce"});
}

class DtypeCheck {
 public:
  DtypeCheck(Event& event, std::span<const Given> given) : event_(event), op_(*event.op) {
    for (const Given& one : given) {
      // Attention that gives no weights goes through a kernel that takes more masks.
      if (event.arguments.named("need_weights") != nullptr && !op_.parameter_at(one.slot).operand) continue;
      // Of a long sequence, the first item is held against one that differs.
      const Argument* before = arguments_.at(one.slot);
      if (before == nullptr || (one.slot > 0 && arguments_[one.slot - 1] != nullptr &&
                                before->value->facts.dtype == arguments_[one.slot - 1]->value->facts.dtype))
        arguments_[one.slot] = &one.argument;
    }
  }

  void run(DeviceKind device) {
    const std::optional<Breach> on_cpu = breach(DeviceKind::Cpu);
    const std::optional<Breach> on_cuda = breach(DeviceKind::Cuda);
    const std::optional<Breach> found = device == DeviceKind::Cpu              ? on_cpu
                                        : device == DeviceKind::Cuda || on_cpu ? on_cuda
                                                                               : std::nullopt;
    if (!found) return;
    event_.refused_on = on_cpu && on_cuda ? DeviceKind::Unknown : device;
    blame(*found);
  }

 private:
  Dtype dtype_at(size_t slot) const {
    return arguments_[slot] != nullptr && arguments_[slot]->value->is(Kind::Tensor)
               ? arguments_[slot]->value->facts.dtype
               : Dtype::Unknown;
  }

  Held held_at(size_t slot, Autocasts effect) const {
    if (arguments_[slot] == nullptr) return {};
    const Value& value = *arguments_[slot]->value;
    if (one_of(value.kind, {Kind::Bool, Kind::Int, Kind::Float}))
      return value.assumed() ? Held() : Held{value.is(Kind::Bool) ? 'T' : value.is(Kind::Int) ? 'n' : 'x'};
    Dtype dtype = dtype_at(slot);
    // A guess at a float is wrong only in its width.
    if (value.facts.guessed() && !is_float(dtype)) return {};
    if (is_castable(dtype) && effect != Autocasts::No) {
      dtype = effect == Autocasts::Lower     ? event_.ambient.autocast.dtype
              : effect == Autocasts::Float16 ? Dtype::Float16
              : effect == Autocasts::Float32 ? Dtype::Float32
                                             : Dtype::Unknown;
    }
    return dtype == Dtype::Unknown ? Held() : Held{info(dtype).letter, value.facts.rank.dimensioned()};
  }

  // Autocast widens from its own dtype to float32, and raises when it meets the other half dtype on the way.
  std::optional<Breach> widening_breach() const {
    const Dtype narrow = event_.ambient.autocast.dtype;
    for (size_t slot = 0; slot < kMostSlots && is_half(narrow); ++slot) {
      if (arguments_[slot] == nullptr) continue;
      const Facts& facts = arguments_[slot]->value->facts;
      if (dtype_at(slot) == Dtype::Unknown || facts.guessed() || facts.dtype == Dtype::Float32 ||
          (facts.device == DeviceKind::Cpu && !facts.rank.dimensioned()))
        break;
      if (is_half(facts.dtype) && facts.dtype != narrow) return Breach{slot};
    }
    return std::nullopt;
  }

  // Operands that are all alike, in a dtype for which there is no kernel.
  std::optional<Breach> kernel_breach(const Kernels& kernels, const Slots& slots) const {
    std::optional<size_t> first;
    for (const OpParameter& parameter : op_.parameters) {
      if (!parameter.operand) {
        const bool differs = first && parameter.tensor && is_float(dtype_at(parameter.slot)) &&
                             dtype_at(parameter.slot) != dtype_at(*first);
        if (differs) return std::nullopt;
        continue;
      }
      if (!first) first = parameter.slot;
      for (size_t slot = parameter.slot; slot <= parameter.slot + (parameter.many ? 1U : 0U); ++slot) {
        if (slots[slot].kind != slots[*first].kind) return std::nullopt;
      }
    }
    const bool lacking =
        first && slots[*first].kind == info(dtype_at(*first)).letter && kernels.result_letter(dtype_at(*first)) == '-';
    return lacking ? std::optional(Breach{*first}) : std::nullopt;
  }

  // PyTorch promotes a float8 tensor with no other.
  std::optional<Breach> float8_breach(const Slots& slots) const {
    const bool mixed = one_of(op_.combine, {Combine::Promote, Combine::PromoteAll}) && op_.parameters[0].operand &&
                       event_.operands.size() == 2 && slots[0].dimensioned && slots[1].dimensioned &&
                       slots[0].kind != slots[1].kind && is_float(dtype_at(0)) && is_float(dtype_at(1));
    return mixed && (is_float8(dtype_at(0)) || is_float8(dtype_at(1))) ? std::optional(Breach{0, 1}) : std::nullopt;
  }

  std::optional<Breach> breach(DeviceKind device) const {
    // A tensor under autocast is where that works, or the other device's verdict does not count.
    const Autocast& autocast = event_.ambient.autocast;
    const Autocasts effect = autocast_effect(op_, autocast, placed_on(device) ? device : DeviceKind::Unknown);
    if (effect == Autocasts::Widest && autocast.device == DeviceKind::Cuda && device == DeviceKind::Cuda) {
      if (const std::optional<Breach> found = widening_breach()) return found;
    }
    Slots slots;
    for (size_t slot = 0; slot < kMostSlots; ++slot) slots[slot] = held_at(slot, effect);
    const Kernels& kernels = device == DeviceKind::Cpu ? op_.cpu : op_.cuda;
    std::optional<Breach> found = kernels.refuses.breach(slots);
    if (!found) found = kernel_breach(kernels, slots);
    if (!found) found = float8_breach(slots);
    // Integers reach the mean of a loss, which refuses them; another reduction may not.
    const bool reduces_otherwise = op_.shaping == Shaping::Loss && event_.arguments.named("reduction") != nullptr;
    if (found && reduces_otherwise && dtype_at(0) != Dtype::Unknown && !is_float(dtype_at(0))) return std::nullopt;
    return found;
  }

  bool placed_on(DeviceKind device) const {
    return std::ranges::any_of(event_.operands, [&](const Argument& one) { return one.value->facts.device == device; });
  }

  void blame(const Breach& found) {
    size_t culprit = found.first;
    event_.refusal = Refusal::Dtype;
    if (found.second) {
      size_t partner = *found.second;
      const Dtype one = dtype_at(culprit);
      const Dtype other = dtype_at(partner);
      const bool floats = is_float(one) && is_float(other) && one != other;
      // The wider of two floats is at fault, and otherwise the tensor that is no float, or the narrower.
      if (floats ? other > one : one == Dtype::Unknown || (other != Dtype::Unknown && other < one))
        std::swap(culprit, partner);
      if (floats) event_.refusal = Refusal::MixedDtypes;
      event_.partner = *arguments_[partner];
    }
    event_.culprit = *arguments_[culprit];
    event_.slot = static_cast<uint8_t>(culprit);
  }

  Event& event_;
  const OpInfo& op_;
  std::array<const Argument*, kMostSlots> arguments_{};
};

}  // namespace

void check_dtypes(Event& event, std::span<const Given> given, DeviceKind device) {
  const auto typed = [](const Given& one) { return one.argument.value->facts.dtype != Dtype::Unknown; };
  // What `requires_grad_` takes depends on its argument.
  if (device == DeviceKind::Meta || event.op->base_name == "requires_grad" || std::ranges::none_of(given, typed) ||
      std::ranges::any_of(event.arguments, [&](const Argument& one) { return leaves_the_table(*event.op, one); }))
    return;
  // Given a probability, `bernoulli` only takes its shape and dtype from the tensor.
  if (event.op->base_name == "bernoulli" && event.arguments.value(1, "p") != nullptr) return;
  // `embedding_bag` also takes its first two arguments the other way round.
  if (event.op->name == "torch.nn.functional.embedding_bag" && given.size() > 1 &&
      given[1].argument.value->facts.dtype == Dtype::Int64)
    return;
  // Past 25 rows `cdist` is a matrix product, which takes half precision.
  const auto half = [&](const Given& one) { return !typed(one) || is_half(one.argument.value->facts.dtype); };
  if (event.op->base_name == "cdist" && std::ranges::all_of(given, half)) return;
  DtypeCheck(event, given).run(device);
}

}  // namespace castlint::models
