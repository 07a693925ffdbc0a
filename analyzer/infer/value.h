#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

#include "analyzer/infer/guard.h"
#include "analyzer/project/project.h"
#include "analyzer/torch/legacy.h"

namespace castlint {

struct Ambient;
struct Class;
struct Closure;
struct Event;

struct Site {
  const Module* module = nullptr;
  const Node* node = nullptr;

  Location location() const { return {&module->source(), node->span}; }
  std::string_view text() const { return module->source().text(node->span); }
  const Unit* unit() const { return module->unit_at(node->span.begin); }
  Site at(const Node& other) const { return {module, &other}; }
};

// Where a value, or its dtype or device, came from.
struct Origin {
  Site site;
  const Event* event = nullptr;  // the call that made it, if one did
  const Origin* previous = nullptr;
  uint32_t id = 0;  // under which `Values` notes what becomes of the value
};

inline const Origin* first_step(const Origin* origin) {
  while (origin != nullptr && origin->previous != nullptr) origin = origin->previous;
  return origin;
}

enum class Kind : uint8_t {
  Unknown,  // an attribute of something unknown keeps that in `inner` and its name in `text`
  None,
  Bool,
  Int,
  Float,
  Number,  // an int or a float
  Str,     // when it is not known, `text` is how it starts
  Tuple,   // `items` when known, else `inner` stands for any element and is null when there is none
  List,    // what it holds is in the store, except in an event, where it is laid out as a Tuple
  Set,
  Dict,
  Entries,  // what a Dict holds: `items` alternate keys and values, and `inner` stands for those under other keys
  Range,
  Iterator,  // `inner` stands for any element
  Slice,
  Size,
  Shape,  // `x.shape` of an unknown `x`: a torch.Size, or a plain tuple
  Dtype,
  Device,
  Tensor,
  Array,  // an ndarray, or a NumPy scalar when it has no dimensions
  NumpyDtype,
  LegacyType,
  TypeName,  // `inner.type()`
  TypeOf,    // `type(inner)`
  External,  // something in a modelled library, whose dotted path is `text`
  Package,
  Class,
  Function,  // `inner` is the receiver when it is bound
  Method,    // the built-in method `text` of `inner`
  Partial,   // `inner` with the arguments of `origin->event`
  Super,
  Instance,  // of `cls`, or of the library class `text`
  Union,
};

// The number of dimensions, or a lower bound.
struct Rank {
  uint8_t least = 0;
  bool exact = false;

  static Rank of(size_t count) { return {static_cast<uint8_t>(std::min<size_t>(count, 32)), true}; }
  static Rank at_least(size_t count) { return {of(count).least, false}; }
  bool scalar() const { return exact && least == 0; }
  bool dimensioned() const { return least > 0; }
  Rank plus(int count) const { return {of(std::max(0, least + count)).least, exact}; }
  bool operator==(const Rank&) const = default;
};

// Who chose a dtype.
enum class DtypeSource : uint8_t { Unknown, Default, Numpy, Explicit, Checkpoint };

// How a module treats a tensor that is one of its attributes.
enum class Role : uint8_t { Plain, Parameter, Buffer };

inline constexpr int8_t kCurrentGpu = -2;  // as `Facts::gpu`: CUDA was named without an index

// What is known of a tensor, and as far as it applies of an array, dtype, device or legacy class.
struct Facts {
  Dtype dtype = Dtype::Unknown;
  DtypeSource source = DtypeSource::Unknown;
  // Evidence where it holds only if an unknown operand was no wider.
  Certainty dtype_certainty = Certainty::Proved;
  DeviceKind device = DeviceKind::Unknown;
  // StandIn where the device is not known, but is the one to which a library's users have moved its weights.
  Certainty device_certainty = Certainty::Proved;
  int8_t gpu = -1;  // the index of a CUDA device, where it is known
  Rank rank{};
  // Evidence where it has dimensions unless a size that is not known was empty.
  Certainty rank_certainty = Certainty::Proved;
  Role role = Role::Plain;
  bool sparse = false;
  bool left_behind = false;    // a move of its module passed it over
  bool requires_grad = false;  // it is known to
  bool fresh = false;          // just made: nothing else refers to it, and it is outside any graph
  bool maybe_module = false;   // it is what a cast of something unknown gave, and modules have casts too
  bool ids = false;            // it was drawn by `randint`, not counted
  bool factory = false;        // of an External: it makes tensors
  uint32_t largest = 0;        // when it holds positions or ids: a bound on them
  uint32_t storage = 0;        // identifies the memory of the legacy constructor call `allocation`, while it holds that
  const Event* allocation = nullptr;
  const Event* epsilon = nullptr;  // the op that was meant to keep it away from zero
  const Origin* device_origin = nullptr;

  bool guessed() const { return dtype_certainty != Certainty::Proved; }
  bool rank_guessed() const { return rank_certainty != Certainty::Proved; }
  bool operator==(const Facts&) const = default;
};

// An abstract value. Immutable, and owned by the evaluator that made it.
struct Value {
  Kind kind = Kind::Unknown;
  bool known = false;  // its constant, or each of its items, is known
  Certainty certainty = Certainty::Proved;
  bool loaded = false;   // it comes out of a DataLoader
  uint8_t hardware = 0;  // see machine.h
  bool has_gpu = false;  // when it is true, there is a GPU
  uint32_t id = 0;       // the same for every view of one run-time object
  Facts facts{};
  int64_t integer = 0;  // for the result of a test that is not known: the literal that it stands for
  double real = 0;
  std::string_view text{};
  std::span<const Value* const> items{};
  const Guard* guards = nullptr;  // one for each item of a Union
  const Value* inner = nullptr;
  const Origin* origin = nullptr;
  const Closure* closure = nullptr;
  const Closure* wrapped = nullptr;  // what was written, when `closure` is a decorator's wrapper
  const Class* cls = nullptr;
  const Package* package = nullptr;
  const Ambient* ambient = nullptr;  // what it sets, as a context
  const Value* self = nullptr;

  bool assumed() const { return certainty != Certainty::Proved; }
  bool is(Kind other) const { return kind == other; }
  bool is_external(std::string_view path) const { return kind == Kind::External && text == path; }
  bool is_tensor_class() const { return kind == Kind::LegacyType && legacy().is_base(); }
  // Nothing is known of what it is.
  bool opaque() const { return kind == Kind::Unknown || kind == Kind::External; }
  bool is_number() const { return kind >= Kind::Bool && kind <= Kind::Number; }
  bool is_constant(Kind other) const { return kind == other && known; }
  std::optional<double> number() const {
    if (!known || !is_number()) return std::nullopt;
    return kind == Kind::Float ? real : static_cast<double>(integer);
  }
  LegacyClass legacy() const { return {facts.dtype, facts.device, facts.sparse}; }

  // What it may be: the items of a union, or just itself.
  std::span<const Value* const> options() const { return kind == Kind::Union ? items : std::span(&self, 1); }
  Guard guard(size_t option) const { return kind == Kind::Union ? guards[option] : Guard(); }

  // The first option that satisfies `test`, or null.
  template <typename Test>
  const Value* find(const Test& test) const {
    for (const Value* option : options()) {
      if (test(*option)) return option;
    }
    return nullptr;
  }
  const Value* find(Kind wanted) const {
    return find([wanted](const Value& option) { return option.kind == wanted; });
  }
  template <typename Test>
  bool all(const Test& test) const {
    return find([&](const Value& option) { return !test(option); }) == nullptr;
  }
  bool all(Kind wanted) const {
    return all([wanted](const Value& option) { return option.kind == wanted; });
  }
  // It holds for every caller.
  bool proved() const {
    return all([](const Value& option) { return !option.assumed() && !option.opaque(); });
  }
};

using ValueRef = const Value*;

}  // namespace castlint
