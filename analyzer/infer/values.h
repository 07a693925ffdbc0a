#pragma once

#include <vector>

#include "analyzer/infer/arena.h"
#include "analyzer/infer/value.h"

namespace castlint {

// One option of a union, before the union is made.
struct Option {
  ValueRef value;
  Guard guard{};
};

// What a function does with an object, wherever in it: evidence of what the object is.
enum class Use : uint32_t {
  AsTensor = 1 << 0,    // something that only a tensor has is taken from it
  AsInt = 1 << 1,       // it is a dimension or a count
  AsSequence = 1 << 2,  // it is measured, indexed or iterated
  Written = 1 << 3,     // its memory may have been written
  Read = 1 << 4,        // its memory is read before any write
  Filled = 1 << 5,      // its memory is overwritten before any read
  Tested = 1 << 6,      // a branch depends on it
  Offered = 1 << 7,     // as a condition: it stands for a default or a choice on the program's command line
  Replaced = 1 << 8,    // its `data` is assigned, so it may have moved
  // Of an origin: the value was cast, reduced to a number, refused, or handed to code that is not followed.
  Settled = 1 << 9,
  Narrowed = 1 << 10,  // of an origin: on some path the value was cast to half precision
  Invoked = 1 << 11,   // it is called, or put where something may call it
  Cast = 1 << 12,      // it is computed in an autocast block, or from something that was
  Several = 1 << 13,   // it stands for any element of a container
  Unchosen = 1 << 14,  // as a condition: an exception or a pattern, which no test decides
  // Of the origin of a parameter that is taken to be half: it is a float that the layers work on, or no float at all.
  AsActivation = 1 << 15,
  AsIndex = 1 << 16,
  CastIfNeeded = 1 << 17,   // of an origin: the value is cast in one branch of a test
  MovedIfNeeded = 1 << 18,  // likewise, moved
  PartOfLibrary = 1 << 19,  // of a module's origin: it goes wherever a library's users put the whole
};

// Makes and owns values.
class Values {
 public:
  static constexpr size_t kMaxOptions = 8;

  Values();

  Arena& arena() { return arena_; }
  uint32_t count() const { return count_; }
  // How often options were given up since it was last asked.
  uint32_t take_overflows() { return std::exchange(overflows_, 0); }

  // A new object, unless `value` already has an id.
  ValueRef make(const Value& value) {
    Value* made = arena_.make(value);
    made->self = made;
    if (made->id == 0) made->id = count_++;
    return made;
  }
  ValueRef make(Kind kind) {
    return edit_one(kBlank, [kind](Value& value) { value.kind = kind; });
  }
  // The quicker way, for what is made most often.
  template <typename Fill>
  ValueRef make(Kind kind, const Fill& fill) {
    return edit_one(kBlank, [&](Value& value) { value.kind = kind, fill(value); });
  }
  ValueRef unknown() { return make(Kind::Unknown); }
  // An identity for something that is no value, such as a condition or a namespace.
  uint32_t new_id() { return count_++; }
  // The condition that it is the turn of one element of a container. No test decides that: each has its turn.
  Literal new_turn() {
    const uint32_t id = new_id();
    return note(id, Use::Several), static_cast<Literal>(id);
  }
  ValueRef none() const { return none_; }
  ValueRef boolean(bool value) const { return value ? true_ : false_; }
  ValueRef integer(int64_t number) {
    return make(Kind::Int, [=](Value& value) { value.known = true, value.integer = number; });
  }
  ValueRef real(double number) {
    return make(Kind::Float, [=](Value& value) { value.known = true, value.real = number; });
  }
  // `text` must outlive the evaluator, or lie in its arena.
  ValueRef string(std::string_view text, const Origin* origin = nullptr) {
    return make(Kind::Str, [=](Value& value) { value.known = true, value.text = text, value.origin = origin; });
  }
  ValueRef tuple(const std::vector<ValueRef>& items, const Origin* origin = nullptr);
  // A sequence of unknown length.
  ValueRef sequence(Kind kind, ValueRef element) {
    return make(kind, [=](Value& value) { value.inner = element; });
  }
  ValueRef tensor(const Facts& facts = {}, const Origin* origin = nullptr) {
    return make(Kind::Tensor, [&](Value& value) { value.facts = facts, value.origin = origin; });
  }
  const Origin* origin(Site site, const Event* event = nullptr, const Origin* previous = nullptr) {
    return arena_.make(Origin{site, event, previous, count_++});
  }

  // The same object, with `change` applied to each of its options.
  template <typename Change>
  ValueRef edit(ValueRef value, const Change& change) {
    if (!value->is(Kind::Union)) return edit_one(*value, change);
    const std::span<ValueRef> items = arena_.map(value->items, [&](ValueRef item) { return edit_one(*item, change); });
    return edit_one(*value, [&](Value& whole) { whole.items = items; });
  }
  ValueRef assume(ValueRef value);
  // `value`, or something else; what is known of it is then no witness of a conflict.
  ValueRef open(ValueRef value);
  // One option of a union is meant, and which is not known, so none is a witness.
  ValueRef doubt(ValueRef value) {
    return value->is(Kind::Union) ? unite({{value->items[0], Guard::lost()}, {value, Guard::lost()}}) : value;
  }

  // Null options are passed over, and none at all give null. `widen` forgets constants and lengths that differ.
  ValueRef unite(std::span<const Option> options, bool widen = false);
  ValueRef unite(std::initializer_list<Option> options, bool widen = false) { return unite(std::span(options), widen); }
  ValueRef join(ValueRef a, ValueRef b) { return a == nullptr || a == b ? b : b == nullptr ? a : unite({{a}, {b}}); }
  // Like `join`, but tensors that were made in different places stay apart.
  ValueRef gather(ValueRef a, ValueRef b);
  // Any element of something laid out as a Tuple; null when it has none.
  ValueRef any_item(const Value& sequence);

  void note(ValueRef value, Use use);
  void note(uint32_t id, Use use);
  bool used(uint32_t id, Use use) const {
    return id < uses_.size() && ((uses_[id].passing | uses_[id].lasting) & static_cast<uint32_t>(use)) != 0;
  }
  void settle_history(const Value& value);
  // Between roots. What was noted while `lasting` was set concerns objects that roots share, and stays.
  void forget_uses();
  bool lasting = false;

 private:
  static constexpr Value kBlank{};

  template <typename Change>
  ValueRef edit_one(const Value& value, const Change& change) {
    Value* copy = arena_.make(value);
    change(*copy);
    copy->self = copy;
    if (copy->id == 0) copy->id = count_++;
    return copy;
  }

  // One value that stands for both, or null when they are better kept apart.
  ValueRef blend(ValueRef a, ValueRef b, bool widen);
  ValueRef blend_tuples(ValueRef a, ValueRef b, bool widen);
  ValueRef blend_entries(ValueRef a, ValueRef b);
  ValueRef union_of(std::span<const Option> options);
  void insert(std::vector<Option>& options, const Option& option, bool widen);

  Arena arena_;
  uint32_t count_ = 1;
  struct Uses {
    uint32_t passing = 0;
    uint32_t lasting = 0;
  };
  std::vector<Uses> uses_;
  std::vector<uint32_t> noted_;
  uint32_t overflows_ = 0;
  int blend_depth_ = 0;
  bool gathering_ = false;
  ValueRef none_;
  ValueRef true_;
  ValueRef false_;
};

// Whether two values are equal constants; nothing when that is not known.
std::optional<bool> equal_constants(const Value& a, const Value& b);
// Equal for equal constants, so that the same question about one subject gets the same flag.
uint64_t fingerprint(const Value& value, int depth = 0);
// Whether `next` holds nothing that `previous` did not, object identities aside.
bool covers(const Value& previous, const Value& next, int depth = 0);

}  // namespace castlint
