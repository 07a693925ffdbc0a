#pragma once

#include <span>
#include <string_view>

#include "analyzer/infer/value.h"
#include "analyzer/torch/ops.h"

namespace castlint {

struct Argument {
  ValueRef value = nullptr;
  const Node* node = nullptr;  // the expression, without its keyword or star; null when it is written elsewhere
  std::string_view keyword{};
  uint8_t stars = 0;
  const Event* producer = nullptr;  // the call that `node` is

  bool positional() const { return keyword.empty() && stars == 0; }
};

class Arguments {
 public:
  Arguments() = default;
  explicit Arguments(std::span<const Argument> all) : all_(all) {}

  auto begin() const { return all_.begin(); }
  auto end() const { return all_.end(); }
  size_t size() const { return all_.size(); }
  bool empty() const { return all_.empty(); }
  const Argument& operator[](size_t index) const { return all_[index]; }
  Arguments after(size_t count) const { return Arguments(all_.subspan(std::min(count, size()))); }

  // How many plain positional arguments come first.
  size_t positional() const {
    return std::find_if(begin(), end(), [](const Argument& argument) { return !argument.positional(); }) - begin();
  }
  bool spread() const {
    return std::any_of(begin(), end(), [](const Argument& argument) { return argument.stars > 0; });
  }
  const Argument* named(std::string_view keyword) const {
    for (const Argument& argument : all_) {
      if (argument.keyword == keyword) return keyword.empty() ? nullptr : &argument;
    }
    return nullptr;
  }
  // The argument for a parameter, given by position or by name.
  const Argument* find(size_t position, std::string_view keyword = {}) const {
    return position < positional() ? &all_[position] : named(keyword);
  }
  ValueRef value(size_t position, std::string_view keyword = {}) const {
    const Argument* argument = find(position, keyword);
    return argument == nullptr ? nullptr : argument->value;
  }
  ValueRef value(std::string_view keyword) const {
    const Argument* argument = named(keyword);
    return argument == nullptr ? nullptr : argument->value;
  }

 private:
  std::span<const Argument> all_;
};

// The calls that lead from the root to an event, innermost first.
struct CallStack {
  Site call;
  const Event* event = nullptr;
  const CallStack* outer = nullptr;
};

// The root's own call, or null in the root itself.
inline const CallStack* outermost(const CallStack* stack) {
  while (stack != nullptr && stack->outer != nullptr) stack = stack->outer;
  return stack;
}

// The state of autocast. `on` is unset inside a context that castlint cannot see into.
struct Autocast {
  std::optional<bool> on = false;
  DeviceKind device = DeviceKind::Unknown;
  Dtype dtype = Dtype::Unknown;
  const Origin* origin = nullptr;
  std::optional<bool> caches = true;  // its casts of the weights

  bool operator==(const Autocast&) const = default;
};

// What `with` blocks have set.
struct Ambient {
  Autocast autocast;
  std::optional<DeviceKind> device{};  // where factories make tensors, if a context says so
  Dtype dtype = Dtype::Unknown;        // the default, likewise
  const Origin* dtype_origin = nullptr;
  std::optional<bool> grad{};  // whether autograd records; unset unless a context or the start of a program says
  bool host_model = false;     // inside a call of a model that the program built and left on the CPU
  bool expects_error = false;  // under `pytest.raises` or the like, where failing is the point

  // Inside a context that castlint cannot see into.
  static Ambient unknown() { return {.autocast = {.on = std::nullopt}, .device = DeviceKind::Unknown}; }
  bool operator==(const Ambient&) const = default;
};

// Why a call or an op raises.
enum class Refusal : uint8_t {
  None,
  Devices,      // `culprit` is not on the device of `partner`
  MixedDtypes,  // `culprit` and `partner` have dtypes that it takes, but not together
  Dtype,        // it does not take the dtype of `culprit` there
  Fraction,     // it reads `culprit`, a float tensor, as one of Python's integers
  NotOnHost,    // it takes `culprit` only on the CPU
  NeedsDetach,  // it takes `culprit` only outside the autograd graph
};

enum class EventKind : uint8_t {
  Call,        // once for each time that the call is reached, with all that the callee may be
  Op,          // a tensor op, once for each combination of operands
  Comparison,  // its two operands are the arguments
  Store,       // `result` is bound to the site, which is a target
  Return,      // `result` leaves a function
  Discard,     // `result` is the value of a statement
  Collective,  // the one operand, a tensor or a device type, meets the backend in `receiver`; `name` says how
  Test,        // `result`, a library's function or the `index` of something, is tested for truth
  Library,     // a library is given `operands`, and `name` says for what
  Flags,       // the operands are the `fp16` and `bf16` of the object in `receiver`, one of which has just been set
  Training,    // the root has ended, and its steps are in the trace
  Import,      // the site is one name of an import
};

struct Event {
  EventKind kind = EventKind::Call;
  Site site{};
  // The site's own function is the root, with unknown parameters and all paths joined, so that what the event shows
  // holds for every caller.
  bool general = false;
  bool reachable = true;
  bool indirect = false;  // a call made by `map` or a decorator: the site is the callee's expression
  ValueRef callee = nullptr;
  Argument receiver{};      // of a call of an attribute
  std::string_view name{};  // that attribute
  Arguments arguments{};
  ValueRef result = nullptr;
  Op comparison = Op::Plain;

  const OpInfo* op = nullptr;
  // For a save: everything that is saved.
  Arguments operands{};                     // those whose dtypes the op combines, none of them a union
  Dtype computed = Dtype::Unknown;          // the dtype that the op computes in
  Certainty certainty = Certainty::Proved;  // Lost unless the code provides for this path and combination
  Refusal refusal = Refusal::None;
  Argument culprit{};
  Argument partner{};
  uint8_t slot = 0;                             // of the culprit, among an op's tensors
  DeviceKind refused_on = DeviceKind::Unknown;  // for a dtype that other devices may take
  bool in_branch_of_loop = false;
  bool by_choice = false;        // an op has these operands only if a test went one way, and is reached either way
  Literal condition = 0;         // the innermost unknown condition that it stands under
  ValueRef unwritten = nullptr;  // an operand whose memory is read here before anything has written it

  const Event* consumer = nullptr;  // the call that this one is the receiver or an argument of; for an op, its own call
  // Where a fix may need a dtype: the tensors that local names hold, with those names as keywords.
  Arguments neighbours{};
  const CallStack* stack = nullptr;
  Ambient ambient{};

  bool certain() const { return certainty != Certainty::Lost; }
  const Node& node() const { return *site.node; }
  bool calls(std::string_view path) const { return kind == EventKind::Call && callee->is_external(path); }
  // The place in the root that leads to it.
  Site in_root() const { return stack != nullptr ? outermost(stack)->call : site; }
  // The method call that is chained to this one.
  const Event* chained() const {
    return consumer != nullptr && consumer->receiver.producer == this ? consumer : nullptr;
  }
};

// The innermost open condition under which something was made, or 0.
inline Literal condition_of(const Origin* origin) {
  return origin != nullptr && origin->event != nullptr ? origin->event->condition : 0;
}

// Where an operand got what it is refused for: its device or its dtype.
inline const Origin* cause_of(Refusal refusal, const Value& operand) {
  return refusal == Refusal::Devices || refusal == Refusal::NotOnHost ? operand.facts.device_origin : operand.origin;
}

}  // namespace castlint
