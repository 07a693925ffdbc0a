// Which row of the op table a call or an operator means.
#include <string>

#include "analyzer/models/tensors/promotion.h"
#include "base/text.h"

namespace castlint::models {
namespace {

struct OperatorName {
  Op op;
  std::string_view name;
};

constexpr OperatorName kOperators[] = {
    {Op::Add, "add"},
    {Op::Subtract, "sub"},
    {Op::Multiply, "mul"},
    {Op::Divide, "div"},
    {Op::FloorDivide, "floor_divide"},
    {Op::Modulo, "remainder"},
    {Op::Power, "pow"},
    {Op::MatMul, "matmul"},
    {Op::BitAnd, "bitwise_and"},
    {Op::BitOr, "bitwise_or"},
    {Op::BitXor, "bitwise_xor"},
    {Op::ShiftLeft, "bitwise_left_shift"},
    {Op::ShiftRight, "bitwise_right_shift"},
    {Op::Negate, "neg"},
    {Op::Positive, "positive"},
    {Op::Invert, "bitwise_not"},
    {Op::Equal, "eq"},
    {Op::NotEqual, "ne"},
    {Op::Less, "lt"},
    {Op::LessEqual, "le"},
    {Op::Greater, "gt"},
    {Op::GreaterEqual, "ge"},
};

// Whether an einsum sums over an index that two operands share, which sends it through a matrix product.
bool contracts(std::string_view equation) {
  const size_t arrow = equation.find("->");
  if (arrow == std::string_view::npos) return false;
  const std::vector<std::string_view> inputs = split(equation.substr(0, arrow), ',');
  return inputs.size() == 2 && std::any_of(inputs[0].begin(), inputs[0].end(), [&](char index) {
           return is_name_char(index) && contains(inputs[1], {&index, 1}) &&
                  !contains(equation.substr(arrow), {&index, 1});
         });
}

// Whether the target of a cross entropy holds a probability for each class. It then has the rank of the input.
bool has_probabilities(Arguments arguments) {
  ValueRef input = arguments.value(0, "input");
  ValueRef target = arguments.value(1, "target");
  if (input == nullptr || target == nullptr) return false;
  const Rank rank = target->options()[0]->facts.rank;
  const auto all_ranks = [](ValueRef whole, const auto& test) {
    return whole->all([&](const Value& option) { return option.is(Kind::Tensor) && test(option.facts.rank); });
  };
  if (rank.exact && all_ranks(target, [&](Rank own) { return own == rank; })) {
    if (all_ranks(input, [&](Rank own) { return own == rank; })) return true;
    if (all_ranks(input, [&](Rank own) { return own.least > rank.least; })) return false;
  }
  return target->find([](const Value& option) { return is_float(option.facts.dtype); }) != nullptr;
}

// Where a mask is true: one tensor of positions for each of its dimensions.
ValueRef positions_of(Interpreter& ev, const Argument* mask, Site site, const Event* call) {
  if (mask == nullptr) return ev.values().unknown();
  ValueRef all = apply_op(ev, *find_op("torch.nonzero"), prepend(ev, {mask->value, mask->node}, {}), site, call);
  return ev.values().sequence(Kind::Tuple, ev.values().edit(all, [](Value& one) { one.facts.rank = Rank::of(1); }));
}

}  // namespace

Arguments prepend(Interpreter& ev, const Argument& first, Arguments rest) {
  std::vector<Argument> all{first};
  all.insert(all.end(), rest.begin(), rest.end());
  return Arguments(ev.values().arena().copy(all));
}

ValueRef apply_op(Interpreter& ev, const OpInfo& op, Arguments arguments, Site site, const Event* call) {
  // A few names stand for different ops, told apart by their arguments.
  const std::string_view name = op.base_name;
  const OpInfo* meant = &op;
  ValueRef second = arguments.value(1, "other");
  if (one_of(name, {"max", "min"}) && second != nullptr && second->all(Kind::Tensor))
    meant = find_op(name == "max" ? "torch.maximum" : "torch.minimum");
  ValueRef as_tuple = arguments.value("as_tuple");
  if (as_tuple != nullptr && !as_tuple->known) return ev.values().unknown();
  if ((op.name == "torch.where" && arguments.size() == 1) || (as_tuple != nullptr && ev.truth(as_tuple) == true))
    return positions_of(ev, arguments.find(0, "input"), site, call);
  if (name.starts_with("unique") && arguments.size() > 1)
    return tensors_from(ev, ev.or_unknown(arguments.value(0, "input")));
  if (op.shaping == Shaping::Reshape) require_integers(ev, arguments.after(1), "a size", site);
  if (ValueRef size = name == "interpolate" ? arguments.value(1, "size") : nullptr)
    require_integers(ev, prepend(ev, {size}, {}), "a size", site);
  if (one_of(name, {"cross_entropy", "CrossEntropyLoss"}) && has_probabilities(arguments)) {
    // A setting may choose between classes and probabilities, which are different rows.
    ValueRef target = arguments.value(1, "target");
    if (target->is(Kind::Union) &&
        target->find([](const Value& one) { return one.facts.dtype == Dtype::Int64; }) != nullptr)
      return ev.values().unknown();
    meant = find_op(std::string(op.name) + "/probabilities");
  }
  ValueRef rounding =
      one_of(name, {"div", "divide"}) && !op.name.ends_with('_') ? arguments.value("rounding_mode") : nullptr;
  if (rounding != nullptr && rounding->is_constant(Kind::Str)) meant = find_op("torch.floor_divide");
  if (op.name == "torch.einsum") {
    ValueRef equation = arguments.value(0);
    // It also takes tensors, each with a list of its indices.
    if (equation != nullptr && !equation->all(Kind::Str) && arguments.size() > 1 &&
        arguments[1].value->find(Kind::List) != nullptr)
      return ev.values().unknown();
    if (equation == nullptr || !equation->is_constant(Kind::Str) || !contracts(equation->text))
      meant = find_op("torch.einsum/outer");
  }
  const Arguments placed(ev.values().arena().map(arguments, [&](Argument given) {
    // Only arithmetic also takes numbers.
    const bool open = is_on_stand_in(*given.value) || given.value->facts.source == DtypeSource::Checkpoint;
    if (open && meant->name.starts_with("torch.") && meant->combine != Combine::Promote &&
        given.node == arguments[0].node)
      ev.values().note(given.value, Use::AsTensor);
    given.value = given.stars == 0 ? placed_tensor(ev, given.value) : given.value;
    return given;
  }));
  return apply_row(ev, *meant, placed, site, call);
}

ValueRef tensor_operator(Interpreter& ev, Op op, const std::vector<Argument>& operands, Site site, bool in_place) {
  const auto* named = std::find_if(std::begin(kOperators), std::end(kOperators),
                                   [op](const OperatorName& entry) { return entry.op == op; });
  const auto foreign = [](const Value& option) {
    return !option.opaque() && !option.is_number() && !one_of(option.kind, {Kind::Tensor, Kind::Array, Kind::None});
  };
  const bool unclear = operands[0].value->find(Kind::Array) != nullptr ||
                       std::any_of(operands.begin(), operands.end(), [&](const Argument& operand) {
                         return operand.value->find(foreign) != nullptr || operand.value->is(Kind::None);
                       });
  if (named == std::end(kOperators) || unclear) {
    for (const Argument& operand : operands) ev.escape(operand.value);
    return ev.values().unknown();
  }
  const Arguments arguments(ev.values().arena().copy(operands));
  // Only the function takes a number first.
  const OpInfo* plain =
      operands[0].value->is_number() ? find_op("torch." + std::string(named->name)) : find_method(named->name);
  if (!in_place) return apply_op(ev, *plain, arguments, site, nullptr);
  // `x += y` keeps the dtype of a tensor, and makes a new one out of a number.
  const OpInfo* updating = find_method(std::string(named->name) + "_");
  return ev.each(operands[0].value, [&](ValueRef target) -> ValueRef {
    if (target->is(Kind::None)) return nullptr;
    // Where all is taken to be half, so is a sum that only its other term shows.
    const bool open = ev.assumes_half() && target->facts.dtype == Dtype::Unknown && is_on_stand_in(*target) &&
                      is_half(operands[1].value->facts.dtype);
    const OpInfo* chosen = updating != nullptr && !target->is_number() && !open ? updating : plain;
    return apply_op(ev, *chosen, prepend(ev, {target, operands[0].node}, arguments.after(1)), site, nullptr);
  });
}

}  // namespace castlint::models
