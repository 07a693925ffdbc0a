#include <cmath>
#include <functional>

#include "analyzer/evaluator/evaluator.h"
#include "analyzer/infer/limits.h"
#include "analyzer/models/models.h"
#include "base/text.h"

namespace castlint {
namespace {

std::optional<double> fold(Op op, double a, double b) {
  if (b == 0 && one_of(op, {Op::Divide, Op::FloorDivide, Op::Modulo})) return std::nullopt;
  switch (op) {
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return a * b;
    case Op::Divide: return a / b;
    case Op::FloorDivide: return std::floor(a / b);
    case Op::Modulo: return a - std::floor(a / b) * b;
    case Op::Power: return a < 0 && b != std::floor(b) ? std::nullopt : std::optional(std::pow(a, b));
    case Op::ShiftLeft: return a * std::pow(2.0, b);
    default: return std::nullopt;
  }
}

ValueRef arithmetic(Values& values, Op op, const Value& left, const Value& right) {
  const std::optional<double> a = left.number();
  const std::optional<double> b = right.number();
  if (left.is(Kind::Bool) && right.is(Kind::Bool) && one_of(op, {Op::BitAnd, Op::BitOr, Op::BitXor}))
    return values.make(Kind::Bool);
  Kind kind = left.kind <= Kind::Int && right.kind <= Kind::Int ? Kind::Int : Kind::Number;
  if (op == Op::Power && kind == Kind::Int) kind = !b ? Kind::Number : *b < 0 ? Kind::Float : Kind::Int;
  if (left.is(Kind::Float) || right.is(Kind::Float) || op == Op::Divide) kind = Kind::Float;
  const std::optional<double> result = a && b ? fold(op, *a, *b) : std::nullopt;
  if (result && kind == Kind::Float) return values.real(*result);
  const bool exact = result && kind == Kind::Int && std::max({std::abs(*a), std::abs(*b), std::abs(*result)}) < 0x1p53;
  return exact ? values.integer(static_cast<int64_t>(*result)) : values.make(kind);
}

// A tensor, or a part of a batch.
bool is_operand(Interpreter& ev, ValueRef value) {
  return value->find([&](const Value& option) {
    return option.is(Kind::Tensor) || models::is_placed_tensor(ev, option);
  }) != nullptr;
}

bool is_array_like(const Value& value) { return value.is(Kind::Tensor) || value.is(Kind::Array); }

}  // namespace

ValueRef Evaluator::unary(Op op, const Argument& operand, Site site) {
  return each(operand.value, [&](ValueRef value) -> ValueRef {
    if (value->is(Kind::Tensor)) return models::tensor_operator(*this, op, {{value, operand.node}}, site, false);
    if (value->is(Kind::Array))
      return values_.make(
          {.kind = Kind::Array, .certainty = value->certainty, .facts = value->facts, .origin = value->origin});
    if (!value->is_number()) return values_.unknown();
    if (op == Op::Invert) return values_.make({.kind = Kind::Int, .certainty = value->certainty});
    return binary_option(Op::Multiply, values_.integer(op == Op::Negate ? -1 : 1), value);
  });
}

ValueRef Evaluator::binary(Op op, const Argument& left, const Argument& right, Site site, bool in_place) {
  ValueRef result = combine(op, left, right, site, in_place);
  const auto cast = [&](ValueRef own, ValueRef other) {
    // A large or unknown factor may be a loss scale of the program's own.
    return values_.used(own->id, Use::Cast) && (op != Op::Multiply || other->number().value_or(128) < 128);
  };
  if (journal_.casts && (cast(left.value, right.value) || cast(right.value, left.value)) && !result->known)
    values_.note(result, Use::Cast);
  return result;
}

ValueRef Evaluator::combine(Op op, const Argument& left, const Argument& right, Site site, bool in_place) {
  if (is_operand(*this, left.value) || is_operand(*this, right.value)) {
    return models::tensor_operator(*this, op, {left, right}, site, in_place);
  }
  return each(left.value, [&](ValueRef a) {
    if (in_place && op == Op::Add && (a->is(Kind::List) || (models::is_module(*a) && held_by(a)->is(Kind::Tuple)))) {
      ValueRef any = values_.join(element(a), element(right.value));
      set_content(a, values_.sequence(Kind::Tuple, any));
      return a;
    }
    if (a->is(Kind::Dict) && op == Op::BitOr && (in_place || right.value->is(Kind::Dict))) {
      ValueRef merged = in_place ? a : container(Kind::Dict, content(a), a->origin);
      return models::update_dict(*this, merged, right.value, site), merged;
    }
    if (in_place) escape(a);
    if (a->is_constant(Kind::Str) && op == Op::Modulo) return models::percent_format(*this, a, right.value, site);
    return each(right.value, [&](ValueRef b) {
      if (a->is(Kind::Str) && b->is(Kind::Str) && op == Op::Add) return models::concatenate(*this, {a, b}, site);
      // An array that is changed in place keeps its dtype. A NumPy scalar is replaced.
      if (in_place && a->is(Kind::Array) && !a->facts.rank.scalar()) return a;
      if (a->is(Kind::Array) || b->is(Kind::Array)) return models::array_operator(*this, op, a, b, site);
      return binary_option(op, a, b);
    });
  });
}

ValueRef Evaluator::binary_option(Op op, ValueRef left, ValueRef right) {
  const auto qualified = [&](ValueRef result) {
    return left->assumed() || right->assumed() ? values_.assume(result) : result;
  };
  if (left->is(Kind::None) || right->is(Kind::None)) return op == Op::BitOr ? values_.unknown() : nullptr;
  if (op == Op::Subtract && left->is(Kind::Int) && left->id == right->id) return qualified(values_.integer(0));
  if (left->is_number() && right->is_number())
    return qualified(computed_from(arithmetic(values_, op, *left, *right), {left, right}));
  if (left->is(Kind::Str) && one_of(op, {Op::Add, Op::Modulo})) {
    return values_.make({.kind = Kind::Str, .text = op == Op::Add ? left->text : "", .origin = left->origin});
  }
  const auto is_sequence = [](ValueRef value) {
    return one_of(value->kind, {Kind::List, Kind::Tuple, Kind::Size, Kind::Shape});
  };
  ValueRef sequence = is_sequence(left) ? left : is_sequence(right) ? right : nullptr;
  ValueRef other = sequence == left ? right : left;
  if (sequence != nullptr && one_of(op, {Op::Add, Op::Multiply})) {
    // What `(1,) + x.shape` gives depends on the release, and an array beside a list gives an array.
    if (sequence->is(Kind::Tuple) && op == Op::Add && !other->is(Kind::Tuple)) return values_.unknown();
    if (one_of(sequence->kind, {Kind::Size, Kind::Shape})) return qualified(values_.make(sequence->kind));
    const auto first = items(left);
    const auto second = items(right);
    ValueRef held =
        values_.sequence(Kind::Tuple, op == Op::Add ? values_.join(element(left), element(right)) : element(sequence));
    if (first && second && first->size() + second->size() <= limits::kItems) {
      std::vector<ValueRef> both(first->begin(), first->end());
      both.insert(both.end(), second->begin(), second->end());
      held = values_.tuple(both, sequence->origin);
    }
    ValueRef result = sequence->is(Kind::List) ? container(Kind::List, held, sequence->origin) : held;
    // `[x] * n` is the way to repeat, whatever `n` is called; `[x] + y` may be NumPy's addition.
    return sequence->assumed() || (op == Op::Add && (other->opaque() || other->assumed())) ? values_.assume(result)
                                                                                           : result;
  }
  if (op == Op::BitOr && (left->kind >= Kind::LegacyType || right->kind >= Kind::LegacyType) &&
      !left->is(Kind::Instance)) {
    return values_.make(
        {.kind = Kind::Tuple, .known = true, .text = "|", .items = values_.arena().copy(std::vector{left, right})});
  }
  // No module takes part in arithmetic. Beside a dimension, an unknown is most likely another one.
  ValueRef result = values_.make({.loaded = left->loaded || right->loaded, .text = "operator"});
  const bool counted = (left->is(Kind::Int) && !left->known) || (right->is(Kind::Int) && !right->known);
  if (counted && one_of(op, {Op::Add, Op::Subtract, Op::FloorDivide})) values_.note(result, Use::AsInt);
  return models::made_from(*this, result, std::array{left, right});
}

ValueRef Evaluator::compare(Op op, const Argument& left, const Argument& right, Site site) {
  if (op < Op::Is && (left.value->find(Kind::Tensor) != nullptr || right.value->find(Kind::Tensor) != nullptr)) {
    return models::tensor_operator(*this, op, {left, right}, site, false);
  }
  ValueRef answer = each(left.value, [&](ValueRef a) {
    return each(right.value, [&](ValueRef b) {
      if (op < Op::Is && (is_array_like(*a) || is_array_like(*b))) return models::array_operator(*this, op, a, b, site);
      ValueRef result = compare_options(op, a, b);
      const uint8_t hardware = compared_hardware(op, a, b);
      if (!result->known) return machine_.concrete() ? result : with_hardware(result, hardware);
      return with_hardware(a->assumed() || b->assumed() ? values_.assume(result) : result, hardware);
    });
  });
  if (!answer->is(Kind::Union)) return answer;
  // The same question about the same union is the same condition.
  Value same = *answer;
  same.id = flag(left.value->id, "compare", fingerprint(*right.value) * 64 + static_cast<uint64_t>(op))->id;
  return values_.make(same);
}

ValueRef Evaluator::compare_options(Op op, ValueRef left, ValueRef right) {
  // Each test is put in one form, so that it is recognised however it is written.
  const auto opposite = [&](Op other) {
    ValueRef result = compare_options(other, left, right);
    if (result->is(Kind::Unknown))
      return derived(result->id, "not", 0,
                     [&] { return values_.make({.integer = -int64_t{result->id}, .text = "operator"}); });
    return result->known ? negate(result) : values_.make({.kind = Kind::Bool, .integer = -int64_t{result->id}});
  };
  switch (op) {
    case Op::NotEqual: return opposite(Op::Equal);
    case Op::IsNot: return opposite(Op::Is);
    case Op::NotIn: return opposite(Op::In);
    case Op::GreaterEqual: return opposite(Op::Less);
    case Op::LessEqual: return opposite(Op::Greater);
    case Op::Greater: return compare_options(Op::Less, right, left);
    case Op::In: return membership(left, right);
    default: break;
  }
  if (op != Op::Less && left->is(Kind::TypeOf) &&
      left->inner->all([&](const Value& one) { return is_instance(one.self, right) == false; }))
    return values_.assume(values_.boolean(false));
  // Only what a caller gives, or what is a parameter, may be of a subclass.
  if (op != Op::Less && left->is(Kind::TypeOf) && right->is_tensor_class() && left->inner->all([](const Value& one) {
        return one.is(Kind::Tensor) && one.facts.role == Role::Plain && one.origin != nullptr &&
               one.origin->event != nullptr;
      }))
    return values_.assume(values_.boolean(true));
  // `flag > 0` asks what `flag` does.
  if (op == Op::Less && left->number() == 0.0 && !right->known &&
      (right->is(Kind::Bool) || (right->is(Kind::Unknown) && subjects_.find(right->id) != nullptr)))
    return right;
  if (op == Op::Less && left->number() && right->number()) return values_.boolean(left->number() < right->number());
  if (op != Op::Less) {
    const bool guessed = left->facts.guessed() || right->facts.guessed();
    if (const std::optional<bool> equal = equal_constants(*left, *right)) {
      return guessed ? values_.assume(values_.boolean(*equal)) : values_.boolean(*equal);
    }
    const auto may_be_none = [](ValueRef value) {
      return value->opaque() && value->text != "operator" && !value->is_external("torch");
    };
    if (left->is(Kind::None) != right->is(Kind::None) && !may_be_none(left) && !may_be_none(right))
      return left->opaque() || right->opaque() ? values_.assume(values_.boolean(false)) : values_.boolean(false);
    if (left->known) std::swap(left, right);
  }
  const uint64_t key = fingerprint(*left) * 1000003 + fingerprint(*right);
  const auto may_be_tensor = [](ValueRef value) { return value->opaque() || value->is_number(); };
  const bool plain =
      op == Op::Is || !may_be_tensor(left) || !may_be_tensor(right) || (left->is_number() && right->is_number());
  const std::string_view sign = op == Op::Less ? "<" : "==";
  ValueRef result =
      plain ? flag(0, sign, key) : derived(0, sign, key, [this] { return values_.make({.text = "operator"}); });
  if (left->number().has_value() != right->number().has_value())
    subjects_[result->id] = fingerprint(left->number() ? *right : *left);
  if (right->is_constant(Kind::Str)) subjects_[result->id] = fingerprint(*left);
  return result;
}

// `n > 1` and `n == 1` are separate flags, as are `name == "a"` and `name in names`, but not every combination of them
// is possible.
bool Evaluator::is_entangled(const Guard& guard) {
  return std::ranges::any_of(guard.literals(), [&](Literal own) {
    const uint64_t* subject = store_.supposed(own) == 0 ? subjects_.find(std::abs(own)) : nullptr;
    return subject != nullptr && std::ranges::any_of(store_.path(), [&](Literal taken) {
             const uint64_t* other = subjects_.find(std::abs(taken));
             return other != nullptr && *other == *subject;
           });
  });
}

ValueRef Evaluator::membership(ValueRef item, ValueRef collection) {
  if (item->is_constant(Kind::Str) && collection->is(Kind::Str)) {
    if (collection->known || contains(collection->text, item->text))
      return values_.boolean(contains(collection->text, item->text));
  }
  ValueRef held = content(collection);
  if (held->known && one_of(held->kind, {Kind::Tuple, Kind::Entries})) {
    bool decided = true;
    for (size_t i = 0; i < held->items.size(); i += held->is(Kind::Entries) ? 2 : 1) {
      const std::optional<bool> equal = equal_constants(*item, *held->items[i]);
      if (equal == true) return values_.boolean(true);
      decided = decided && equal.has_value();
    }
    if (decided) return values_.boolean(false);
  }
  if (!held->known && held != collection) return values_.make(Kind::Bool);
  ValueRef result = flag(0, "in", fingerprint(*item) * 1000003 + fingerprint(*held));
  if (held->known && !item->known) subjects_[result->id] = fingerprint(*item);
  return result;
}

}  // namespace castlint
