#include "analyzer/evaluator/evaluator.h"
#include "analyzer/infer/limits.h"
#include "analyzer/models/models.h"
#include "analyzer/python/scopes.h"
#include "base/text.h"

namespace castlint {

using K = NodeKind;

namespace {

bool is_accessor_mark(const Node& decorator) {
  return decorator.is(K::Attribute) && one_of(decorator.text(), {"setter", "deleter", "getter"});
}

// A function without parameters that binds a global and ends by returning it, as `get_accelerator()` does.
bool is_lazy_global(const Node& code) {
  if (!code.is(K::Function) || !code.parameters().empty() || code.body().size < 3) return false;
  const Node& last = code.body().back();
  if (!last.is(K::Return) || last.size == 0 || !last[0].is(K::Name) || last[0].index != Node::kNotLocal) return false;
  return binds(code.body(), last[0].text());
}

// Python would raise, so the callee is an option that the path rules out in some way that was not seen.
bool is_given_too_much(const Call& call) {
  const std::span<const Node> declared = call.callee->closure->site.node->parameters();
  return std::ranges::count(declared, Op::Variadic, &Node::op) == 0 &&
         call.arguments.positional() > static_cast<size_t>(std::ranges::count(declared, Op::Plain, &Node::op));
}

// The module whose code a call is for, though it may go through a base class or a decorator from another.
const Module* home_of(const Value& function) {
  if (function.inner != nullptr && function.inner->cls != nullptr) return function.inner->cls->site.module;
  return (function.wrapped != nullptr ? function.wrapped : function.closure)->site.module;
}

}  // namespace

ValueRef Evaluator::call_expression(const Node& node) {
  Event& event = make_event(EventKind::Call, here(node));
  if (node[0].is(K::Attribute)) {
    event.receiver = argument(node[0][0]);
    event.name = node[0].text();
    event.callee = attribute(event.receiver.value, event.name, here(node[0]));
  } else {
    event.callee = evaluate(node[0]);
  }
  const std::span<Argument> written =
      values_.arena().map(node.children().subspan(1), [&](const Node& given) { return argument(given); });
  const Arguments live(written);
  std::span<Argument> seen = written;
  for (const Argument& given : written) {
    if (given.producer != nullptr) const_cast<Event*>(given.producer)->consumer = &event;
    ValueRef frozen = event.callee->is(Kind::Function) ? given.value : snapshot(given.value);
    if (frozen == given.value) continue;
    if (seen.data() == written.data())
      std::ranges::copy(written, (seen = values_.arena().array<Argument>(written.size())).begin());
    seen[&given - written.data()].value = frozen;
  }
  if (event.receiver.producer != nullptr) const_cast<Event*>(event.receiver.producer)->consumer = &event;
  event.arguments = Arguments(seen);
  const size_t first_step = journal_.steps.size();
  event.result = call(event, event.callee, spread(live));
  record_call(event, first_step);
  models::construct_with_flags(*this, event);
  emit(event);
  if (machine_.concrete() && ends_the_run(event)) flow_.live = false;
  return event.result;
}

Arguments Evaluator::spread(Arguments written) {
  if (!written.spread()) return written;
  std::vector<Argument> all;
  for (const Argument& given : written) {
    ValueRef held = given.stars > 0 ? content(given.value) : nullptr;
    if (given.stars == 1 && (held->is_constant(Kind::Tuple) || held->is_constant(Kind::Iterator))) {
      for (ValueRef item : held->items) all.push_back({item});
    } else if (given.stars == 2 && held->is(Kind::Entries)) {
      for (size_t i = 0; i < held->items.size(); i += 2) {
        if (held->items[i]->is(Kind::Str))
          all.push_back({.value = held->items[i + 1], .keyword = held->items[i]->text});
      }
      if (!held->known) all.push_back(given);
    } else {
      all.push_back(given);
    }
  }
  return Arguments(values_.arena().copy(all));
}

ValueRef Evaluator::call(Event& event, ValueRef callee, Arguments arguments) {
  return each(callee, [&](ValueRef option) { return call_option({event, option, arguments}); });
}

ValueRef Evaluator::call_indirectly(Site site, ValueRef callee, const std::vector<ValueRef>& positional) {
  Event& event = make_event(EventKind::Call, site);
  std::vector<Argument> arguments;
  arguments.reserve(positional.size());
  for (ValueRef value : positional) arguments.push_back({snapshot(value)});
  event.indirect = true;
  event.callee = callee;
  event.arguments = Arguments(values_.arena().copy(arguments));
  event.result = call(event, callee, positional);
  emit(event);
  return event.result;
}

ValueRef Evaluator::give_up(const Call& call) {
  // Other people's code is taken not to undo a cast or a move. The project's own may do anything.
  const bool own = one_of(call.callee->kind, {Kind::Function, Kind::Class});
  for (const Argument& given : call.arguments) {
    escape(given.value);
    if (own) models::forget_weights(*this, given.value, models::Forget::All);
  }
  ValueRef owner = call.callee->inner;
  if (owner != nullptr && own) {
    models::forget_weights(*this, owner, models::Forget::All);
    for (const Store::Field& field :
         owner->is(Kind::Instance) ? store_.fields(owner->id) : std::vector<Store::Field>()) {
      if (call.callee->closure->site.unit()->stores.has(field.name)) store_.write(field.cell, values_.unknown());
    }
  } else if (owner != nullptr) {
    owner->is(Kind::Instance) ? models::forget_devices(*this, owner, call.callee->text) : escape(owner);
  }
  if (!call.arguments.empty() || (owner != nullptr && !own)) return values_.unknown();
  // Each call gives an object of its own, but a question without arguments is taken to have one answer.
  const uint32_t answer = flag(call.callee->id, "()", 1)->id;
  return values_.make({.integer = answer});
}

ValueRef Evaluator::call_option(const Call& call) {
  const Value& callee = *call.callee;
  if (callee.is(Kind::Unknown)) values_.note(callee.id, Use::Invoked);
  switch (callee.kind) {
    case Kind::None: return nullptr;
    case Kind::Function: return call_function(call);
    case Kind::Class: return instantiate(call);
    case Kind::Partial: {
      // Keywords of the call come first, so that they are found before those of the partial.
      const Arguments bound = spread(callee.origin->event->arguments.after(1));
      std::vector<Argument> all;
      for (const Argument& given : bound) {
        if (given.positional()) all.push_back({given.value});
      }
      all.insert(all.end(), call.arguments.begin(), call.arguments.end());
      for (const Argument& given : bound) {
        if (!given.positional() && call.arguments.named(given.keyword) == nullptr)
          all.push_back({given.value, nullptr, given.keyword, given.stars});
      }
      return this->call(call.event, callee.inner, Arguments(values_.arena().copy(all)));
    }
    case Kind::Instance:
      if (ValueRef bound = method(call.callee, "__call__")) return this->call(call.event, bound, call.arguments);
      break;
    default: break;
  }
  enter_autograd_function(call);
  ValueRef result = models::call(*this, call);
  if (result != nullptr || !scenario_.stand_ins) return result != nullptr ? result : give_up(call);
  // A registry may answer with the default that it is given.
  if (ValueRef fallback = callee.text == "get" ? call.arguments.value(1, "default") : nullptr;
      fallback != nullptr && fallback->is(Kind::Function))
    return values_.join(fallback, give_up(call));
  std::vector<ValueRef> sources{call.callee, callee.inner != nullptr ? callee.inner : call.callee};
  // Outside a module, a parameter that is not known for a tensor may be a text or a path.
  const bool in_module = root_receiver_ != nullptr && models::is_module(*root_receiver_);
  for (const Argument& given : call.arguments) {
    ValueRef source = models::placed_tensor(*this, given.value);
    if (in_module || !source->is(Kind::Unknown) || !models::is_on_stand_in(*source)) sources.push_back(source);
  }
  if (ValueRef kept = in_module && callee.is(Kind::Unknown) ? models::kept_wide(*this, call) : nullptr) return kept;
  // Other libraries mostly compute on the CPU.
  const bool stays = !callee.is(Kind::External) || callee.text.starts_with("torch.");
  return stays ? models::made_from(*this, give_up(call), sources) : give_up(call);
}

// What `forward` returns is wrapped anew, so only what happens inside it counts.
void Evaluator::enter_autograd_function(const Call& call) {
  ValueRef owner = call.event.name == "apply" ? call.event.receiver.value : nullptr;
  if (owner == nullptr || !owner->is(Kind::Class) || owner->cls->library_base != "torch.autograd.Function") return;
  ValueRef forward = class_member(*owner->cls, "forward");
  // A decorator, such as `custom_fwd`, may cast the inputs.
  if (forward == nullptr || !forward->is(Kind::Function) || forward->wrapped != nullptr ||
      forward->closure->site.node->decorators().size() != 1)
    return;
  const Arguments arguments = class_member(*owner->cls, "setup_context") != nullptr
                                  ? call.arguments
                                  : models::prepend(*this, {values_.unknown()}, call.arguments);
  const std::optional<bool> grad = std::exchange(ambient_.grad, false);
  for_events_only([&] { call_function({call.event, forward, arguments}); });
  ambient_.grad = grad;
}

bool Evaluator::follows(const Call& call) {
  const Node& code = *call.callee->closure->site.node;
  if (!flow_.reachable || code.op == Op::ToGenerator || is_given_too_much(call)) return false;
  // A function that is given something unknown again would only come to the same.
  const auto vague = [&](const Argument& given) {
    return given.value->find([&](const Value& option) {
      return !option.known && (one_of(option.kind, {Kind::Unknown, Kind::Instance}) || !holds_facts(&option));
    }) != nullptr;
  };
  // Nothing that happens on such a path is a witness. With stand-ins it is, but other modules have runs of their own,
  // unless they are handed one of this module's functions to call or to give back.
  const auto is_ours = [&](ValueRef one) { return one->is(Kind::Function) && home_of(*one) == &world_.module; };
  const bool in_vain = flow_.certainty == Certainty::Lost && !flow_.surveying &&
                       (!scenario_.stand_ins ||
                        (!is_ours(call.callee) && std::ranges::none_of(call.arguments, is_ours, &Argument::value)));
  if (in_vain && !trains(*call.callee->closure)) return false;
  const auto depth = std::ranges::count(calls_.running, &code);
  if (depth > 0 && (call.arguments.empty() || std::ranges::any_of(call.arguments, vague))) return false;
  if (calls_.stack == nullptr) calls_.start = calls_.steps;
  const bool deep = depth >= limits::kRecursion || calls_.running.size() >= limits::kCallDepth;
  if (!deep && (!is_hurried() || (calls_.steps < limits::kStepsPerRoot * 2 && trains(*call.callee->closure))))
    return true;
  ++(deep ? caps_.depth : caps_.steps);
  return false;
}

ValueRef Evaluator::call_function(const Call& call) {
  const Closure& function = *call.callee->closure;
  const Node& code = *function.site.node;
  const auto declared = [&] {
    ValueRef unknown = give_up(call);
    if (function.tree->scopes[code.index].generator) return unknown;
    const Entered entered(*this, *function.frame);
    ValueRef result = annotated(code[3]);
    return result != nullptr ? result : unknown;
  };
  if (!follows(call)) {
    if (journal_.trained > 0 && flow_.reachable && (!may_spare(function) || trains(function)))
      record({StepKind::Escape});
    return declared();
  }
  const bool recursive = std::ranges::count(calls_.running, &code) > 0;
  const bool sparable = !recursive && may_spare(function);
  if (ValueRef global = sparable && call.arguments.empty() ? lazy_global(function) : nullptr) return global;
  const bool given_nothing = sparable && is_given_no_fact(call.arguments);
  if (given_nothing && leads_back(call)) return declared();
  if (given_nothing && suffices(summary_of(function), call)) return apply_summary(call, summary_of(function));
  const bool wrapper = !recursive && call.callee->wrapped != nullptr && !world_.settings.follows_every_call;
  const uint64_t signature = sparable || wrapper ? signature_of(call) : 0;
  // What can go wrong in a callee that is given nothing can go wrong where it is the root.
  const Risks risks = machine_;
  const bool own_risks = given_nothing && !holds_facts(call.callee->inner) && !has_changed_process();
  const auto known = signature != 0 ? remembered_.find(signature) : remembered_.end();
  if (ValueRef repeated = known != remembered_.end() ? repeat_call(call, known->second) : nullptr) {
    if (own_risks) static_cast<Risks&>(machine_) = risks;
    return repeated;
  }
  const auto follow = [&] {
    std::vector<ValueRef> parameters = bind_arguments(call);
    for (ValueRef& given : assumes_half() ? std::span(parameters) : std::span<ValueRef>())
      given = models::passed_through(*this, given, call.site());
    const CallStack* outer =
        std::exchange(calls_.stack, values_.arena().make(CallStack{call.site(), &call.event, calls_.stack}));
    const int64_t start = calls_.steps;
    ValueRef given = invoke(function, parameters, false);
    calls_.stack = outer;
    int64_t& cost = costs_[&function];
    cost = std::max(cost, calls_.steps - start);
    return given;
  };
  ValueRef result = signature != 0 ? call_and_remember(call, signature, follow) : follow();
  if (own_risks) static_cast<Risks&>(machine_) = risks;
  if (result == nullptr) {
    // A method that only raises is abstract, and something else will be there. A function does not return.
    if (call.callee->inner == nullptr && !call.callee->assumed() && calls_.stack != nullptr) return values_.unknown();
    const bool abstract =
        code.is(K::Function) && code.body().size > 0 && code.body().back().is(K::Raise) && code.body().size <= 2;
    if (machine_.concrete() && !abstract) return values_.unknown();
    flow_.live = true;
    return declared();
  }
  if (result->is(Kind::Unknown) && code[3]) {
    const Entered entered(*this, *function.frame);
    if (ValueRef stated = annotated(code[3])) result = stated_as(result, stated);
  }
  if (result->is(Kind::Unknown) && !holds_facts(result)) result = as_answer(call, result);
  return call.callee->assumed() ? values_.assume(result) : result;
}

// It is worked out once, as any other global is. Null for other functions.
ValueRef Evaluator::lazy_global(const Closure& function) {
  ValueRef value = derived(0, "lazy global", reinterpret_cast<uintptr_t>(function.site.node), [&]() -> ValueRef {
    if (!is_lazy_global(*function.site.node)) return nullptr;
    return detour([&] {
      ValueRef made = invoke(function, {}, false);
      share(made);
      return made != nullptr ? values_.assume(made) : nullptr;
    });
  });
  return value != nullptr ? store_.possible(value) : nullptr;
}

std::vector<ValueRef> Evaluator::bind_arguments(const Call& call) {
  const Closure& function = *call.callee->closure;
  const std::span<const Node> declared = function.site.node->parameters();
  std::vector<ValueRef> positional;
  positional.reserve(call.arguments.size() + 1);
  if (call.callee->inner != nullptr) positional.push_back(call.callee->inner);
  ValueRef further = nullptr;  // any argument whose position is not known
  bool further_keywords = false;
  ValueRef batch = nullptr;
  for (const Argument& given : call.arguments) {
    if (given.stars == 2) further_keywords = true;
    if (given.stars == 2 && given.value->is(Kind::Unknown)) batch = given.value;
    if (given.positional() && further == nullptr) {
      positional.push_back(given.value);
    } else if (given.stars < 2 && given.keyword.empty()) {
      further = values_.join(further, given.stars == 1 ? or_unknown(element(given.value)) : given.value);
    }
  }
  const Entered entered(*this, *function.frame);
  std::vector<ValueRef> parameters;
  parameters.reserve(declared.size());
  size_t next = 0;
  for (const Node& parameter : declared) {
    ValueRef value = nullptr;
    if (parameter.op == Op::Variadic) {
      value = values_.tuple(
          {positional.begin() + static_cast<ptrdiff_t>(std::min(next, positional.size())), positional.end()});
      if (further != nullptr) value = values_.sequence(Kind::Tuple, values_.join(values_.any_item(*value), further));
    } else if (parameter.op == Op::VariadicKeywords) {
      std::vector<ValueRef> entries;
      for (const Argument& given : call.arguments) {
        const auto takes = [&](const Node& other) { return other.text() == given.keyword; };
        if (given.keyword.empty() || std::any_of(declared.begin(), declared.end(), takes)) continue;
        entries.insert(entries.end(), {values_.string(given.keyword), given.value});
      }
      value = container(Kind::Dict, values_.make({.kind = Kind::Entries,
                                                  .known = !further_keywords,
                                                  .items = values_.arena().copy(entries),
                                                  .inner = further_keywords ? values_.unknown() : nullptr}));
    } else if (parameter.op == Op::Plain && next < positional.size()) {
      value = positional[next++];
    } else if ((value = call.arguments.value(parameter.text())) == nullptr) {
      const bool maybe_given = further_keywords || (further != nullptr && parameter.op == Op::Plain);
      value = or_unknown(maybe_given ? nullptr : function.defaults[parameters.size()]);
      // The entries of a batch lie where it does.
      if (batch != nullptr && !parameter[2]) value = part_of(batch, values_.string(parameter.text()));
    }
    if (value->is(Kind::Unknown) && parameter[1]) {
      if (ValueRef stated = annotated_parameter(parameter)) value = stated_as(value, stated);
    }
    if (value->is_constant(Kind::Iterator)) value = values_.sequence(Kind::Iterator, values_.any_item(*value));
    if (value->facts.fresh) value = values_.edit(value, [](Value& option) { option.facts.fresh = false; });
    parameters.push_back(value);
  }
  return parameters;
}

// Null when the function never returns.
ValueRef Evaluator::invoke(const Closure& function, const std::vector<ValueRef>& parameters, bool general) {
  const Node& code = *function.site.node;
  const Scope& scope = function.tree->scopes[code.index];
  const bool was_reachable = flow_.reachable;
  const Ambient outer_ambient = ambient_;
  Exits returns{store_.mark()};
  Frame& frame = new_frame(*function.site.module, *function.tree, code.index, function.frame);
  frame.function = &function;
  frame.receiver = parameters.empty() ? nullptr : parameters[0];
  frame.general = general;
  frame.returns = &returns;
  const Entered entered(*this, frame);
  for (size_t i = 0; i < parameters.size(); ++i) store_.initialise(variable(code.parameters()[i][0]), parameters[i]);
  for (size_t i = 0; world_.settings.inspecting && detours_ == 0 && i < parameters.size(); ++i) {
    Event& event = make_event(EventKind::Store, here(code.parameters()[i][0]));
    event.result = parameters[i];
    emit(event);
  }
  for (ValueRef context : function.contexts) models::enter_context(*this, {context}, function.site);

  calls_.running.push_back(&code);
  ValueRef result = values_.none();
  const size_t first_step = journal_.steps.size();
  const auto body = [&] { code.is(K::Lambda) ? void(result = evaluate(code.body())) : block(code.body()); };
  function.contexts.empty() ? body() : in_block(function.site, models::casting_context(function.contexts), body);
  enclose(first_step, {StepKind::Call});
  calls_.running.pop_back();
  if (!returns.outcomes.empty() || !flow_.live || flow_.reachable != was_reachable) {
    leave_by(returns, result);
    if (!general)
      std::erase_if(returns.outcomes, [&](const Outcome& outcome) { return outcome.reachable != was_reachable; });
    if (!returns.outcomes.empty() || !general) store_.rewind(returns.mark);
    // Only a closure could read the locals again, so without one they need no merging.
    if (!scope.encloses) {
      for (Outcome& outcome : returns.outcomes)
        std::erase_if(outcome.writes, [&](const Write& made) { return made.cell - frame.locals < scope.slots; });
    }
    result = merge(returns.outcomes);
  }
  flow_.reachable = was_reachable;
  // What `__enter__` enters stays entered.
  if (code.text() != "__enter__" || general) ambient_ = outer_ambient;
  frame.returns = nullptr;
  if (!scope.encloses) store_.release(returns.mark, frame.locals, frame.locals + scope.slots);
  if (frame.at_yield != nullptr && result != nullptr) {
    result = models::own_context(*this, result, *frame.at_yield);
  } else if (scope.generator) {
    flow_.live = true;
    result = values_.sequence(Kind::Iterator, or_unknown(frame.yielded));
  }
  return result != nullptr && frame.relies_on_assumption ? values_.assume(result) : result;
}

Closure* Evaluator::closure_of(const Node& node, Closure decorated) {
  std::tie(decorated.site, decorated.tree, decorated.frame, decorated.owner) =
      std::tuple(here(node), frame_->tree, frame_, frame_->cls);
  for (const Node& decorator : node.decorators()) {
    if (decorator.text().ends_with("property") || is_accessor_mark(decorator)) decorated.flavour = Flavour::Property;
    if (decorator.text() == "staticmethod") decorated.flavour = Flavour::Static;
    if (decorator.text() == "classmethod") decorated.flavour = Flavour::ClassMethod;
  }
  std::vector<ValueRef> defaults;
  for (const Node& parameter : node.parameters()) {
    defaults.push_back(parameter[2] ? evaluate(parameter[2]) : nullptr);
    share(defaults.back());
  }
  decorated.defaults = values_.arena().copy(defaults);
  return values_.arena().make(decorated);
}

ValueRef Evaluator::define_function(const Node& node) {
  Closure closure;
  std::vector<ValueRef> decorators;
  std::vector<ValueRef> contexts;
  bool skipped = machine_.concrete() && !flow_.reachable;
  for (const Node& decorator : node.decorators()) {
    const bool accessor = is_accessor_mark(decorator) || decorator.text().ends_with("property");
    const Argument written = accessor ? Argument{values_.unknown()} : argument(decorator);
    ValueRef value = decorators.emplace_back(written.value);
    if (value->is_external("contextlib.contextmanager")) closure.makes_context = true;
    if (!accessor && models::decorates_as_context(written)) contexts.push_back(value);
    skipped = skipped || skips(decorator, value);
  }
  closure.contexts = values_.arena().copy(contexts);
  ValueRef value = values_.make(
      {.kind = Kind::Function, .origin = values_.origin(here(node)), .closure = closure_of(node, closure)});
  const bool root = frame_->general && detours_ == 0 && !skipped;
  if (root) nested_.push_back(value);
  ValueRef decorated = decorate(node, decorators, value);
  // A wrapper that starts a process group decides what the function runs on, so it is a root as well.
  if (root && decorated->wrapped != nullptr && decorated->closure != decorated->wrapped &&
      decorated->closure->site.module->mentions("init_process_group")) {
    nested_.push_back(decorated);
  }
  return decorated;
}

// A decorator that cannot be followed is taken to leave what it decorates much as it is.
ValueRef Evaluator::decorate(const Node& definition, const std::vector<ValueRef>& decorators, ValueRef value) {
  for (size_t index = decorators.size(); index-- > 0;) {
    ValueRef decorator = decorators[index];
    const bool followed =
        decorator->is(Kind::Function) && value->is(Kind::Function) && value->closure->flavour == Flavour::Plain;
    if (!followed && !(decorator->is(Kind::External) && legacy_amp(decorator->text) != nullptr)) {
      if (decorator->is(Kind::Unknown) && value->is(Kind::Function)) value = values_.assume(value);
      continue;
    }
    ValueRef result = call_indirectly(here(definition.decorators()[index]), decorator, {value});
    flow_.live = true;
    const Closure* written = value->wrapped != nullptr ? value->wrapped : value->closure;
    const bool wraps = followed && result->is(Kind::Function);
    value = wraps ? values_.edit(result, [&](Value& wrapper) { wrapper.wrapped = written; }) : values_.assume(value);
  }
  return value;
}

}  // namespace castlint
