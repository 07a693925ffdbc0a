// What each side of a test shows about the variable or attribute that it tests.
#include "analyzer/evaluator/evaluator.h"
#include "base/text.h"

namespace castlint {
namespace {

using K = NodeKind;

// The `x` of `x.ndim`, `x.dim()`, `len(x.shape)` or `len(x.size())`; else null.
const Node* owner_of_rank(const Node& node) {
  const bool measured = node.is(K::Call) && node.size == 2 && node[0].is(K::Name) && node[0].text() == "len";
  const Node& inner = measured ? node[1] : node;
  const Node& member = inner.is(K::Call) && inner.size == 1 ? inner[0] : inner;
  const bool asks =
      measured ? one_of(member.text(), {"shape", "size"}) : one_of(member.text(), {"ndim", "dim", "ndimension"});
  return asks && member.is(K::Attribute) ? &member[0] : nullptr;
}

}  // namespace

Cell Evaluator::place(const Node& node) {
  if (node.is(K::Walrus)) return place(node[0]);
  if (node.is(K::Name)) return variable(node);
  if (!node.is(K::Attribute)) return kNoCell;
  ValueRef owner = store_.read(place(node[0]));
  return owner == nullptr ? kNoCell : store_.find(owner->id, node.text());
}

// `refine` gives what an option becomes on one side of the test, or null when that side rules it out.
void Evaluator::narrow_cell(Cell cell, Condition& condition, FunctionRef<ValueRef(ValueRef, bool)> refine) {
  ValueRef value = store_.read(cell);
  if (value == nullptr) return;
  std::vector<Option> kept;
  for (const bool side : {true, false}) {
    kept.clear();
    bool changed = false;
    for (size_t i = 0; i < value->options().size(); ++i) {
      ValueRef option = refine(value->options()[i], side);
      changed = changed || option != value->options()[i];
      if (option != nullptr) kept.push_back({option, value->guard(i)});
    }
    if (changed && !kept.empty()) (side ? condition.yes : condition.no).narrowed.push_back({cell, values_.unite(kept)});
  }
}

void Evaluator::narrow(const Node& node, Condition& condition) {
  if (!node.is(K::Call) && !node.is(K::Compare)) {
    return narrow_cell(place(node), condition,
                       [this](ValueRef option, bool side) { return truth(option) == !side ? nullptr : option; });
  }
  const Event* event = journal_.last;
  if (event == nullptr || event->site.node != &node || event->arguments.empty() || node.size > 3) return;
  const Argument& subject = event->arguments[0];
  if (event->kind == EventKind::Call) {
    const bool checks = event->calls("builtins.isinstance") && node.size == 3;
    if (subject.stars > 0 || (!checks && !event->calls("torch.is_tensor"))) return;
    ValueRef type = checks ? event->arguments[1].value : external("torch.Tensor", here(node));
    return narrow_cell(place(*subject.node), condition, [&](ValueRef option, bool side) -> ValueRef {
      if (is_instance(option, type) == !side) return nullptr;
      ValueRef refined = side && option->is(Kind::Unknown) ? example_of(type, option->id) : nullptr;
      return refined != nullptr ? refined : option;
    });
  }
  if (node.size != 2) return;
  const Op op = event->comparison;
  ValueRef other = event->arguments[1].value;
  // Whatever a tensor's very class is, the side of `type(x) is not torch.Tensor` is for other things.
  if (subject.value->is(Kind::TypeOf) && other->is_tensor_class() && subject.node->is(K::Call) &&
      one_of(op, {Op::Is, Op::IsNot, Op::Equal, Op::NotEqual})) {
    return narrow_cell(place(subject.node->back()), condition, [&](ValueRef option, bool side) {
      return option->is(Kind::Tensor) && side == one_of(op, {Op::IsNot, Op::NotEqual}) ? values_.unknown() : option;
    });
  }
  // Where a dtype equals one that is not known, what was known of it is no witness of a conflict.
  for (size_t own = 0; own < 2 && one_of(op, {Op::Equal, Op::NotEqual}); ++own) {
    const Node& written = *event->arguments[own].node;
    const auto vague = [](const Value& dtype) { return dtype.facts.dtype == Dtype::Unknown; };
    if (!written.is(K::Attribute) || written.text() != "dtype" ||
        event->arguments[1 - own].value->find(vague) == nullptr)
      continue;
    narrow_cell(place(written[0]), condition, [&](ValueRef option, bool side) {
      if (side != (op == Op::Equal) || !option->is(Kind::Tensor) || vague(*option)) return option;
      return values_.edit(option, [](Value& tensor) { tensor.facts.dtype = Dtype::Unknown; });
    });
  }
  if (const Node* owner = other->is_constant(Kind::Int) ? owner_of_rank(*subject.node) : nullptr) {
    narrow_cell(place(*owner), condition, [&](ValueRef option, bool side) -> ValueRef {
      if (!option->is(Kind::Tensor) || !option->facts.rank.exact) return option;
      return truth(compare_options(op, values_.integer(option->facts.rank.least), other)) == !side ? nullptr : option;
    });
  }
  // A test of a dtype also tells which tensor it was taken from, however long ago that was.
  if (subject.value->find(Kind::Dtype) != nullptr && !other->is(Kind::Union)) {
    for (Cell cell = frame_->locals;
         frame_->scope >= 0 && cell < frame_->locals + frame_->tree->scopes[frame_->scope].slots; ++cell) {
      narrow_cell(cell, condition, [&](ValueRef option, bool side) -> ValueRef {
        ValueRef dtype = subject.value->find([&](const Value& one) {
          return one.is(Kind::Dtype) && one.inner != nullptr && one.inner->id == option->id;
        });
        return dtype != nullptr && truth(compare_options(op, dtype, other)) == !side ? nullptr : option;
      });
    }
  }
  narrow_cell(place(*subject.node), condition, [&](ValueRef option, bool side) -> ValueRef {
    if (other->is(Kind::Union) || option->is(Kind::Tensor)) return option;
    return truth(compare_options(op, option, other)) == !side ? nullptr : option;
  });
}

}  // namespace castlint
