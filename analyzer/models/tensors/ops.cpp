// Applies a row of the op table to each combination of what its operands may be.
#include <cmath>
#include <string>

#include "analyzer/infer/limits.h"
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

class Application {
 public:
  Application(Interpreter& ev, const OpInfo& op, Arguments arguments, Site site, const Event* call)
      : ev_(ev), values_(ev.values()), op_(op), arguments_(arguments), site_(site), call_(call) {}

  ValueRef run() {
    bind();
    std::vector<Option> results;
    std::vector<Argument> chosen;
    cross(chosen, Guard(), results);
    ValueRef result = results.empty() ? values_.unknown() : values_.unite(results);
    // Tensors in other places, such as `out=`, may be written.
    for (const Argument& given : arguments_) {
      if (given.keyword == "out" || (op_.returns == Returns::Self && &given == &arguments_[0]))
        mark_written(ev_, given.value);
    }
    return result;
  }

 private:
  void add_sequence(const Argument& given) {
    const auto known = ev_.items(given.value);
    if (!known || known->size() > 8) {
      ValueRef any = ev_.element(given.value);
      // Every kind of element is there at once.
      for (ValueRef option : any != nullptr ? any->options() : std::span<const ValueRef>())
        operands_.push_back({option});
      summarised_ = any != nullptr && any->is(Kind::Union);
      return;
    }
    const bool written = given.node != nullptr && one_of(given.node->kind, {NodeKind::List, NodeKind::Tuple}) &&
                         given.node->size == known->size();
    for (size_t i = 0; i < known->size(); ++i)
      operands_.push_back({(*known)[i], written ? &(*given.node)[i] : nullptr});
  }

  void bind() {
    for (size_t position = 0; position < op_.parameters.size(); ++position) {
      const OpParameter& parameter = op_.parameters[position];
      if (!parameter.operand) continue;
      const Argument* given = arguments_.find(position, parameter.name);
      if (given == nullptr && arguments_.spread()) operands_.push_back({values_.unknown()});
      if (given == nullptr || given->value->is(Kind::None)) continue;
      if (!parameter.many) {
        operands_.push_back(*given);
      } else if (parameter.name == "operands" && !one_of(given->value->kind, {Kind::List, Kind::Tuple})) {
        for (const Argument& next : arguments_.after(position))
          operands_.push_back(next.stars == 0 ? next : Argument{values_.unknown()});
      } else {
        add_sequence(*given);
      }
    }
    for (const Argument& operand : operands_) {
      if (operand.value->is(Kind::Unknown) && op_.name.starts_with("torch.") && &operand == operands_.data() &&
          op_.combine != Combine::Promote) {
        values_.note(operand.value, Use::AsTensor);
      }
    }
  }

  void cross(std::vector<Argument>& chosen, const Guard& guard, std::vector<Option>& results) {
    if (chosen.size() == operands_.size())
      return results.push_back({apply(Arguments(values_.arena().copy(chosen)), guard), guard});
    Argument operand = operands_[chosen.size()];
    ValueRef whole = ev_.store().possible(operand.value);
    const bool too_many = results.size() >= limits::kCombinations && whole->is(Kind::Union);
    for (size_t i = 0; i < (too_many ? 1 : whole->options().size()); ++i) {
      const Guard own = whole->guard(i);
      if (own.contradicts(guard)) continue;
      Guard both = guard;
      both.add(own);
      // Conditions that have nothing to do with each other may never meet.
      if (!guard.implies(own) && !own.implies(guard)) both.drop();
      operand.value = too_many ? values_.unknown() : whole->options()[i];
      const bool absent = operand.value->is(Kind::None);
      if (absent && chosen.empty()) continue;
      chosen.push_back(absent ? Argument{values_.boolean(false)} : operand);
      cross(chosen, both, results);
      chosen.pop_back();
    }
  }

  void track_memory(Event& event, Facts& result) const {
    const bool overwrites = op_.returns == Returns::Self &&
                            !one_of(op_.base_name, {"add", "sub", "mul", "div", "addcmul", "addcdiv", "pow"});
    const bool selects = one_of(op_.base_name, {"where", "cat", "stack", "concat"}) || overwrites ||
                         std::any_of(op_.parameters.begin(), op_.parameters.end(),
                                     [](const OpParameter& one) { return one_of(one.name, {"index", "mask"}); });
    for (const Argument& operand : event.operands) {
      const Facts& facts = operand.value->facts;
      const bool first = &operand == &event.operands[0];
      if (facts.storage == 0 || values_.used(facts.storage, Use::Written) || op_.returns == Returns::Like) continue;
      if (first && one_of(op_.returns, {Returns::View, Returns::Many})) {
        result.storage = facts.storage;
        result.allocation = facts.allocation;
      } else if (first && overwrites) {
        if (!values_.used(facts.storage, Use::Read)) values_.note(facts.storage, Use::Filled);
      } else if (!selects) {
        values_.note(facts.storage, Use::Read);
        event.unwritten = operand.value;
      } else {
        values_.note(facts.storage, Use::Written);  // it may be read only in part, so it is no longer followed
      }
    }
  }

  // Keeps what the rules about half precision need beyond the dtype.
  void follow_precision(Event& event, Facts& result, const Value& input) const {
    const std::string_view name = op_.base_name;
    bool extreme = false;
    for (const Argument& given : arguments_) {
      const double size = std::abs(given.value->number().value_or(1));
      if (size > 0 && size < kSmallestFloat16 && one_of(name, {"add", "clamp", "clamp_min", "clip"}))
        result.epsilon = &event;
      extreme = extreme || size < kSmallestFloat16 || size > info(Dtype::Float16).largest;
    }
    if (op_.returns == Returns::View || name == "sqrt") result.epsilon = input.facts.epsilon;
    const bool all_scalars = name == "where" && std::all_of(event.operands.begin(), event.operands.end(),
                                                            [](const Argument& one) { return one.value->is_number(); });
    if ((extreme && is_half(event.computed)) || all_scalars) event.neighbours = ev_.tensors_in_scope();
    const bool ends_here = event.conflict || result.rank.scalar() || !is_float(result.dtype) || is_half(result.dtype) ||
                           op_.returns == Returns::Flag;
    for (const Argument& operand : event.operands) {
      if (ends_here && operand.value->is(Kind::Tensor) && !is_half(operand.value->facts.dtype))
        ev_.values().settle_history(*operand.value);
    }
  }

  ValueRef apply(Arguments operands, const Guard& guard) {
    Event& event = ev_.make_event(EventKind::Op, site_);
    event.op = &op_;
    event.arguments = arguments_;
    event.operands = operands;
    event.consumer = call_;
    event.certainty = weakest(event.certainty, summarised_ ? Certainty::Lost : guard.certainty());
    Facts where;
    place_result(event, where);
    // What comes of an op that raises is no witness of anything.
    const auto lost = [](const Argument& given) { return given.value->certainty == Certainty::Lost; };
    if (std::ranges::any_of(operands, lost)) event.certainty = Certainty::Lost;
    const Combined combined = combine_operands(ev_, op_, operands, event, where);
    failed_ = combined.conflict ||
              (event.refusal != Refusal::None && event.partner.value->facts.device != DeviceKind::Unknown) ||
              std::ranges::any_of(operands, lost);
    event.conflict = combined.conflict;
    event.computed = combined.placement.facts.dtype;

    const Origin* here = values_.origin(site_, &event);
    Placement made = combined.placement;
    Facts& facts = made.facts;
    const Placement fallback = default_dtype(ev_, here);
    if (op_.result_letter(facts.dtype) == 'D') {
      facts.source = fallback.facts.source;
      made.origin = here;
    }
    const bool rounds = op_.base_name == "div" && arguments_.named("rounding_mode") != nullptr;
    const Dtype computed = facts.dtype;
    facts.dtype = rounds && !is_float(computed) ? Dtype::Unknown : op_.result(computed, fallback.facts.dtype);
    if (facts.dtype != computed && category(facts.dtype) < Category::Float) {
      facts.source = DtypeSource::Unknown;
      facts.dtype_certainty =
          evidence_if(facts.guessed() && op_.result(Dtype::Unknown, Dtype::Unknown) == Dtype::Unknown);
      made.origin = here;
    }
    // Beside a Python bound, `clamp` reads a 0-dim tensor as a number too.
    const bool mixed_bounds = one_of(op_.base_name, {"clamp", "clip"}) && operands.size() == 3 &&
                              operands[1].value->is_number() != operands[2].value->is_number();
    if (mixed_bounds || arguments_.named("out") != nullptr || (summarised_ && !is_float(facts.dtype)))
      facts.dtype = Dtype::Unknown;
    facts.dtype_certainty = evidence_if(facts.guessed() || summarised_);
    facts.rank = result_rank(ev_, op_, arguments_, operands);
    for (const Argument& operand : operands)
      facts.rank_certainty = evidence_if(facts.rank_guessed() || operand.value->facts.rank_guessed());
    facts.rank_certainty =
        evidence_if(facts.rank_guessed() && !facts.rank.exact && op_.shaping != Shaping::Dimensioned);
    const auto recorded = [](const Argument& given) { return given.value->facts.requires_grad; };
    facts.requires_grad = is_float(facts.dtype) && op_.base_name != "detach" && op_.returns != Returns::Like &&
                          std::ranges::any_of(operands, recorded) && records_grad(ev_);
    track_memory(event, facts);

    ValueRef input = operands.empty() ? values_.unknown() : operands[0].value;
    if (op_.returns == Returns::View)
      std::tie(facts.largest, facts.ids) = std::tie(input->facts.largest, input->facts.ids);
    follow_precision(event, facts, *input);
    const bool open = op_.returns == Returns::Like && arguments_.spread();
    ValueRef dtype = open ? values_.unknown() : op_argument(op_, arguments_, "dtype");
    if (op_.base_name == "view" && arguments_.size() == 2 &&
        !one_of(arguments_[1].value->kind, {Kind::Int, Kind::Tuple, Kind::List, Kind::Size, Kind::Shape})) {
      // `view` also reinterprets as another dtype.
      ValueRef target = arguments_[1].value;
      if (target->is(Kind::Dtype)) dtype = target;
      facts.dtype_certainty = evidence_if(facts.guessed() || arguments_[1].stars == 0);
    }
    const Origin* named = values_.origin(site_, call_ != nullptr ? call_ : &event);
    if (op_.returns == Returns::Like && op_.result_letter(computed) != 'D') facts.fresh = arguments_.size() == 1;
    event.result = with_placement(ev_, dtype, open ? values_.unknown() : arguments_.value("device"), made, named,
                                  [&](const Placement& placement) { return package(placement, input); });
    if (site_.node != nullptr) ev_.emit(event);
    return event.result;
  }

  ValueRef package(const Placement& placement, ValueRef input) {
    ValueRef tensor = values_.make(
        {.kind = Kind::Tensor, .certainty = lost_if(failed_), .facts = placement.facts, .origin = placement.origin});
    Returns returns = op_.returns;
    if (returns == Returns::Extremum) {
      ValueRef dim = op_argument(op_, arguments_, "dim");
      if (dim != nullptr && !dim->all(Kind::Int) && arguments_.named("dim") == nullptr) return values_.unknown();
      returns = dim == nullptr ? Returns::Tensor : Returns::Indexed;
    }
    switch (returns) {
      case Returns::Self: {
        if (!input->is(Kind::Tensor)) return tensor;
        // A tensor stays fresh while nothing that may carry a gradient goes into it.
        const auto constant = [](const Argument& given) {
          return given.value->all([](const Value& option) { return option.is_number() && !option.assumed(); });
        };
        const bool plain =
            std::all_of(arguments_.begin() + 1, arguments_.end(), constant) && op_.base_name != "requires_grad";
        return values_.edit(input, [&](Value& same) {
          same.facts.fresh = same.facts.fresh && plain;
          same.facts.largest = 0;
          if (op_.base_name == "requires_grad" || op_.base_name == "detach") same.facts.requires_grad = false;
          same.facts.epsilon = placement.facts.epsilon;
          if (op_.shaping != Shaping::Broadcast && op_.shaping != Shaping::Keep) same.facts.rank = placement.facts.rank;
        });
      }
      case Returns::Many: return values_.sequence(Kind::Tuple, tensor);
      case Returns::Stateful: return values_.tuple({tensor, values_.unknown()});
      case Returns::Flag: return values_.make(Kind::Bool);
      case Returns::Indexed: {
        const Facts& facts = placement.facts;
        ValueRef indices = values_.tensor(
            {.dtype = Dtype::Int64, .device = facts.device, .rank = facts.rank, .device_origin = facts.device_origin},
            values_.origin(site_));
        return values_.edit(values_.tuple({tensor, indices}), [](Value& pair) { pair.text = "values indices"; });
      }
      default: return tensor;
    }
  }

  Interpreter& ev_;
  Values& values_;
  const OpInfo& op_;
  Arguments arguments_;
  Site site_;
  const Event* call_;
  std::vector<Argument> operands_;
  bool failed_ = false;      // for the combination that is being tried
  bool summarised_ = false;  // the operands stand for the elements of a list whose length is not known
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
  if ((op.name == "torch.where" && arguments.size() == 1) || arguments.named("as_tuple") != nullptr)
    return ev.values().unknown();
  if (name == "unique" && arguments.size() > 1) return ev.values().unknown();
  if (op.name == "torch.einsum") {
    ValueRef equation = arguments.value(0);
    if (equation == nullptr || !equation->is_constant(Kind::Str) || !contracts(equation->text))
      meant = find_op("torch.einsum/outer");
  }
  const Arguments placed(ev.values().arena().map(arguments, [&](Argument given) {
    given.value = given.stars == 0 ? placed_tensor(ev, given.value) : given.value;
    return given;
  }));
  return Application(ev, *meant, placed, site, call).run();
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
  if (!in_place) return apply_op(ev, *find_method(named->name), arguments, site, nullptr);
  // `x += y` keeps the dtype of a tensor, and makes a new one out of a number.
  const OpInfo* updating = find_method(std::string(named->name) + "_");
  return ev.each(operands[0].value, [&](ValueRef target) -> ValueRef {
    if (target->is(Kind::None)) return nullptr;
    const OpInfo* chosen = updating != nullptr && !target->is_number() ? updating : find_method(named->name);
    return apply_op(ev, *chosen, prepend(ev, {target, operands[0].node}, arguments.after(1)), site, nullptr);
  });
}

}  // namespace castlint::models
