// Applies a row of the op table to each combination of what its operands may be.

#include "analyzer/infer/limits.h"
#include "analyzer/models/tensors/promotion.h"
#include "base/text.h"

namespace castlint::models {
namespace {

class Application {
 public:
  Application(Interpreter& ev, const OpInfo& op, Arguments arguments, Site site, const Event* call)
      : ev_(ev), values_(ev.values()), op_(op), arguments_(arguments), site_(site), call_(call) {}

  ValueRef run() {
    bind();
    std::vector<Option> results;
    std::vector<Input> chosen;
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
  struct Input {
    Given given;
    bool operand;                             // its dtype decides the result's
    bool absent = false;                      // it is None in this combination
    Certainty certainty = Certainty::Proved;  // of this option alone
  };

  void add(const OpParameter& parameter, const Argument& given, size_t item = 0) {
    const auto tells = [](const Value& option) {
      return option.is(Kind::Tensor) && (option.facts.dtype != Dtype::Unknown || option.facts.device_origin != nullptr);
    };
    const auto slot = static_cast<uint8_t>(parameter.slot + std::min<size_t>(item, 1));
    // The options of an index or a mask multiply the combinations, and are tried only where they can matter.
    if (parameter.operand || given.value->find(tells) != nullptr) {
      inputs_.push_back({{given, slot}, parameter.operand});
    } else if (given.value->find([](const Value& option) { return option.opaque() || option.is(Kind::Tensor); }) !=
               nullptr) {
      inputs_.push_back({{{values_.unknown()}, slot}, false});
    }
  }

  void add_sequence(const OpParameter& parameter, const Argument& given) {
    const auto known = ev_.items(given.value);
    if (!known || known->size() > 8) {
      if (!parameter.operand) return;
      ValueRef any = ev_.element(given.value);
      // Every kind of element is there at once, but for those that a condition chooses between.
      for (size_t i = 0; any != nullptr && i < any->options().size(); ++i) {
        add(parameter, {any->options()[i]}, i);
        const Facts& first = any->options()[0]->facts;
        const Facts& facts = any->options()[i]->facts;
        const bool guarded = !any->guard(i).literals().empty() || any->guard(i).dropped();
        unguarded_ = unguarded_ || (guarded && (facts.device != first.device || facts.dtype != first.dtype));
      }
      summarised_ = any != nullptr && any->is(Kind::Union);
      return;
    }
    const bool written = given.node != nullptr && one_of(given.node->kind, {NodeKind::List, NodeKind::Tuple}) &&
                         given.node->size == known->size();
    for (size_t i = 0; i < known->size(); ++i) {
      if (parameter.many && is_on_stand_in(*(*known)[i])) values_.note((*known)[i], Use::AsTensor);
      ValueRef item = placed_tensor(ev_, (*known)[i]);
      add(parameter, {item, written ? &(*given.node)[i] : nullptr}, parameter.many ? i : 0);
    }
  }

  void bind() {
    for (size_t position = 0; position < op_.parameters.size(); ++position) {
      const OpParameter& parameter = op_.parameters[position];
      if (!parameter.tensor) continue;
      // A layer's weights and buffers are never given by position.
      const bool kept = op_.name.starts_with("torch.nn.") && parameter.name == "weights";
      const Argument* given = kept ? arguments_.named(parameter.name) : arguments_.find(position, parameter.name);
      if (given == nullptr && arguments_.spread()) add(parameter, {values_.unknown()});
      if (given == nullptr || given->value->is(Kind::None)) continue;
      const bool listed = one_of(given->value->kind, {Kind::List, Kind::Tuple});
      if (parameter.name == "operands" && !listed) {
        size_t item = 0;
        for (const Argument& next : arguments_.after(position))
          add(parameter, next.stars == 0 ? next : Argument{values_.unknown()}, item++);
      } else if (parameter.many || (listed && !parameter.operand)) {
        add_sequence(parameter, *given);
      } else {
        add(parameter, *given);
      }
    }
    const auto first = std::ranges::find_if(inputs_, &Input::operand);
    if (first != inputs_.end() && first->given.argument.value->is(Kind::Unknown) && op_.name.starts_with("torch.") &&
        op_.combine != Combine::Promote)
      values_.note(first->given.argument.value, Use::AsTensor);
  }

  // Users can give stand-ins on any path, and a condition that chooses between like tensors does not matter.
  bool is_always_there(const Value& whole, const Value& option) const {
    if (!ev_.scenario().stand_ins || !whole.is(Kind::Union)) return false;
    const auto on_cpu = [](const Value& other) { return other.facts.device == DeviceKind::Cpu; };
    if (option.is_number() ||
        (is_on_stand_in(option) && option.facts.dtype < Dtype::Float32 && whole.find(on_cpu) == nullptr))
      return !option.is(Kind::Unknown) || whole.find(Kind::Tensor) == nullptr;
    return whole.all([&](const Value& other) {
      return other.is(Kind::None) || (other.facts.device == option.facts.device &&
                                      (other.facts.dtype == option.facts.dtype || !ev_.assumes_half()));
    });
  }

  void cross(std::vector<Input>& chosen, const Guard& guard, std::vector<Option>& results) {
    if (chosen.size() == inputs_.size()) return results.push_back({apply(chosen, guard), guard});
    Input input = inputs_[chosen.size()];
    ValueRef& value = input.given.argument.value;
    ValueRef whole = ev_.store().possible(value);
    const bool too_many = results.size() >= limits::kCombinations && whole->is(Kind::Union);
    for (size_t i = 0; i < (too_many ? 1 : whole->options().size()); ++i) {
      if (whole->guard(i).contradicts(guard)) continue;
      const Guard own = is_always_there(*whole, *whole->options()[i]) ? Guard() : whole->guard(i);
      Guard both = guard;
      both.add(own);
      // Conditions that have nothing to do with each other may never meet.
      if (!guard.implies(own) && !own.implies(guard)) both.drop();
      value = too_many ? values_.unknown() : whole->options()[i];
      input.certainty = own.certainty();
      input.absent = value->is(Kind::None);
      if (input.absent && chosen.empty()) continue;
      chosen.push_back(input);
      cross(chosen, both, results);
      chosen.pop_back();
    }
  }

  // Notes in the event why the op raises, and says whether anything can come of it.
  bool runs(Event& event, std::span<const Given> given, Facts& where) const {
    place_result(event, given, where);
    // A stand-in for a device may be the CPU, where the op then meets the dtypes.
    const bool apart = event.refusal == Refusal::NotOnHost ||
                       (event.refusal == Refusal::Devices && event.partner.value->facts.device != DeviceKind::Unknown);
    if (!apart) check_dtypes(event, given, where.device);
    if (event.refusal == Refusal::Dtype) event.neighbours = ev_.tensors_in_scope();
    // What comes of an op that raises is no witness of anything.
    const auto lost = [](const Given& one) { return one.argument.value->certainty == Certainty::Lost; };
    if (std::ranges::any_of(given, lost)) return event.certainty = Certainty::Lost, false;
    return !apart && !one_of(event.refusal, {Refusal::Dtype, Refusal::MixedDtypes});
  }

  Given with_dtype(Given given, const Event& refused, Dtype dtype) {
    if (given.argument.value == refused.culprit.value)
      given.argument.value = values_.edit(given.argument.value, [&](Value& tensor) { tensor.facts.dtype = dtype; });
    return given;
  }

  // Notes what the op shows of parameters that are taken to be half. True if its culprit is one that holds no floats.
  bool shows_no_float(const Event& event, std::vector<Given> given) {
    for (const Argument& operand :
         one_of(op_.combine, {Combine::Strict, Combine::StrictDims}) && op_.shaping != Shaping::Loss ? event.operands
                                                                                                     : Arguments()) {
      if (const Origin* parameter = assumed_parameter(*operand.value)) values_.note(parameter->id, Use::AsActivation);
    }
    const Origin* parameter = event.refusal == Refusal::Dtype ? assumed_parameter(*event.culprit.value) : nullptr;
    if (parameter == nullptr) return false;
    Event in_float32 = event;
    in_float32.refusal = Refusal::None;
    for (Given& one : given) one = with_dtype(one, event, Dtype::Float32);
    check_dtypes(in_float32, given, DeviceKind::Unknown);
    if (in_float32.refusal == Refusal::Dtype) values_.note(parameter->id, Use::AsIndex);
    return in_float32.refusal == Refusal::Dtype;
  }

  // An index or a mask that is refused whatever it meets needs no other operand as a witness.
  Certainty certainty_of(const Event& event, const std::vector<Input>& inputs, const Guard& guard) const {
    if (event.refusal != Refusal::None && is_doubtful(ev_, event, guard)) return Certainty::Lost;
    const bool alone =
        event.refusal == Refusal::Dtype && event.partner.value == nullptr && event.refused_on == DeviceKind::Unknown;
    for (const Input& input : inputs) {
      if (alone && !input.operand && input.given.slot == event.slot) return input.certainty;
    }
    return summarised_ ? Certainty::Lost : guard.certainty();
  }

  ValueRef apply(const std::vector<Input>& inputs, const Guard& guard) {
    std::vector<Argument> deciding;
    std::vector<Given> present;
    for (const Input& input : inputs) {
      if (input.operand) deciding.push_back(input.absent ? Argument{values_.boolean(false)} : input.given.argument);
      if (!input.absent) present.push_back(input.given);
    }
    // An operator between variables that may both hold numbers.
    if (call_ == nullptr && deciding.size() == 2 && deciding[0].value->is_number() && deciding[1].value->is_number() &&
        present.size() == 2)
      return values_.make(Kind::Number);
    const Arguments operands(values_.arena().copy(deciding));
    Event& event = ev_.make_event(EventKind::Op, site_);
    event.op = &op_;
    event.arguments = arguments_;
    event.operands = operands;
    event.consumer = call_;
    event.by_choice =
        std::ranges::any_of(guard.literals(), [&](Literal literal) { return ev_.store().supposed(literal) == 0; }) ||
        (call_ != nullptr && call_->receiver.value != nullptr && !call_->receiver.value->all([&](const Value& one) {
          const Facts& first = call_->receiver.value->options()[0]->facts;
          return one.facts.dtype == first.dtype && one.facts.device == first.device;
        }));
    Facts where;
    failed_ = !runs(event, present, where) || unguarded_;
    const auto is_culprit = [&](const Input& input) { return input.given.argument.value == event.culprit.value; };
    if (ev_.assumes_half() && shows_no_float(event, present) && std::ranges::any_of(inputs, is_culprit)) {
      std::vector<Input> corrected = inputs;
      for (Input& input : corrected) input.given = with_dtype(input.given, event, Dtype::Unknown);
      return apply(corrected, guard);
    }
    event.certainty = weakest(event.certainty, certainty_of(event, inputs, guard));
    Placement made = combine_operands(ev_, event, where);
    event.computed = made.facts.dtype;

    const Origin* here = values_.origin(site_, &event);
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
    if (unguarded_) facts.dtype = Dtype::Unknown, copy_device(facts, {});
    facts.dtype_certainty = weakest(facts.dtype_certainty, evidence_if(summarised_));
    facts.rank = result_rank(ev_, op_, arguments_, operands);
    for (const Argument& operand : operands)
      facts.rank_certainty = evidence_if(facts.rank_guessed() || operand.value->facts.rank_guessed());
    facts.rank_certainty =
        evidence_if(facts.rank_guessed() && !facts.rank.exact && op_.shaping != Shaping::Dimensioned);
    const auto recorded = [](const Argument& given) { return given.value->facts.requires_grad; };
    facts.requires_grad = is_float(facts.dtype) && op_.base_name != "detach" && op_.returns != Returns::Like &&
                          std::ranges::any_of(operands, recorded) && records_grad(ev_);
    // Whatever its sizes are, what is reshaped or expanded is all but never one number.
    if (ev_.scenario().stand_ins && op_.shaping == Shaping::Reshape && !facts.rank.exact)
      facts.rank = Rank::at_least(std::max<size_t>(facts.rank.least, 1));
    track_memory(values_, event, facts);

    ValueRef input = operands.empty() ? values_.unknown() : operands[0].value;
    if (op_.returns == Returns::View)
      std::tie(facts.largest, facts.ids) = std::tie(input->facts.largest, input->facts.ids);
    follow_precision(ev_, event, facts, *input);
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
          if (failed_) same.certainty = Certainty::Lost;
          same.facts.fresh = same.facts.fresh && plain;
          same.facts.largest = 0;
          if (op_.base_name == "requires_grad" || op_.base_name == "detach") same.facts.requires_grad = false;
          same.facts.epsilon = placement.facts.epsilon;
          if (op_.shaping != Shaping::Broadcast && op_.shaping != Shaping::Keep) same.facts.rank = placement.facts.rank;
        });
      }
      case Returns::Many: return values_.sequence(Kind::Tuple, tensor);
      case Returns::Stateful: return values_.tuple({tensor, values_.unknown()});
      case Returns::OneState:
      case Returns::TwoStates: {
        // Autocast may keep a state wider than the output.
        ValueRef state = values_.edit(tensor, [&](Value& one) {
          one.id = 0;
          one.facts.rank = Rank::at_least(2);
          if (ev_.ambient().autocast.on != false) one.facts.dtype = Dtype::Unknown;
        });
        ValueRef cell = values_.edit(state, [](Value& one) { one.id = 0; });
        return values_.tuple({tensor, returns == Returns::OneState ? state : values_.tuple({state, cell})});
      }
      case Returns::Other: return op_.lies(1) == Lies::OnCpu ? values_.unknown() : tensors_from(ev_, tensor);
      case Returns::Flag: return values_.make(Kind::Bool);
      case Returns::Indexed: {
        const Facts& facts = placement.facts;
        Facts positions{.dtype = Dtype::Int64, .rank = facts.rank};
        copy_device(positions, facts);
        ValueRef indices = values_.tensor(positions, values_.origin(site_));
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
  std::vector<Input> inputs_;
  bool failed_ = false;      // for the combination that is being tried
  bool summarised_ = false;  // the operands stand for the elements of a list whose length is not known
  bool unguarded_ = false;   // they differ by conditions, which the result cannot keep
};

}  // namespace

ValueRef apply_row(Interpreter& ev, const OpInfo& op, Arguments arguments, Site site, const Event* call) {
  return Application(ev, op, arguments, site, call).run();
}

}  // namespace castlint::models
