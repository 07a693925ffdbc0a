#include "analyzer/infer/evaluator.h"
#include "analyzer/infer/limits.h"
#include "analyzer/infer/models/models.h"
#include "analyzer/infer/special.h"
#include "base/text.h"

namespace castlint {

using K = NodeKind;

namespace {

// `is_torch_version("<", "2.1")` and the like, which have one answer however often they are asked.
bool is_question(const Call& call) {
  const std::string_view name = call.callee->closure->site.node->text();
  return (name.starts_with("is_") || name.starts_with("has_")) && call.callee->inner == nullptr &&
         std::all_of(call.arguments.begin(), call.arguments.end(),
                     [](const Argument& given) { return given.value->is_constant(Kind::Str); });
}

// A callee is seldom in the processor's cache, and its misses would come one after another.
void prefetch(const Closure& function) {
  constexpr size_t kLine = 64;
  static constexpr size_t kMost = 4096;
  const auto fetch = [](std::span<const std::byte> bytes) {
    for (size_t at = 0; at < std::min(bytes.size(), kMost); at += kLine) __builtin_prefetch(&bytes[at]);
  };
  fetch(std::as_bytes(std::span(function.tree->nodes)));
  fetch(std::as_bytes(std::span(function.tree->variables)));
}

}  // namespace

ValueRef Evaluator::call_expression(const Node& node) {
  if (asides_ > 0 && makes_logger(node)) return values_.unknown();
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
  event.result = call(event, event.callee, spread(live));
  models::construct_with_flags(*this, event);
  emit(event);
  if (machine_.concrete() && ends_the_run(event)) live_ = false;
  return event.result;
}

Arguments Evaluator::spread(Arguments written) {
  if (!written.spread()) return written;
  std::vector<Argument> all;
  for (const Argument& given : written) {
    ValueRef held = given.stars > 0 ? content(given.value) : nullptr;
    if (given.stars == 1 && held->is_constant(Kind::Tuple)) {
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

ValueRef Evaluator::call(Event& event, ValueRef callee, const std::vector<ValueRef>& positional) {
  std::vector<Argument> arguments;
  arguments.reserve(positional.size());
  for (ValueRef value : positional) arguments.push_back({value});
  return call(event, callee, Arguments(values_.arena().copy(arguments)));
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
  for (const Argument& given : call.arguments) escape(given.value);
  if (ValueRef owner = call.callee->inner) {
    owner->is(Kind::Instance) ? models::forget_devices(*this, owner, call.callee->text) : escape(owner);
  }
  // Questions such as `is_ready()` are taken to have one answer.
  const std::string_view name =
      call.callee->is(Kind::Function) ? call.callee->closure->site.node->text() : last_component(call.callee->text);
  if (call.arguments.empty() && (name.starts_with("is_") || name.starts_with("has_"))) {
    return derived(call.callee->id, "()", 0, [this] { return values_.unknown(); });
  }
  return values_.unknown();
}

ValueRef Evaluator::call_option(const Call& call) {
  const Value& callee = *call.callee;
  switch (callee.kind) {
    case Kind::None: return nullptr;
    case Kind::Function: return is_question(call) ? ask(call) : call_function(call);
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
  ValueRef result = models::call(*this, call);
  return result != nullptr ? result : give_up(call);
}

ValueRef Evaluator::ask(const Call& call) {
  uint64_t key = 0;
  for (const Argument& given : call.arguments) key = key * 1000003 + NameSet::hash(given.value->text);
  return derived(call.callee->id, "question", key, [&] {
    ValueRef answer = call_function(call);
    return answer->is(Kind::Union) ? values_.unknown() : answer;
  });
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
  if (!reachable_ || code.op == Op::ToGenerator || std::count(running_.begin(), running_.end(), &code) > 0)
    return declared();
  // A function without arguments, such as one that returns a singleton, gives the same thing each time.
  const bool constant = call.arguments.empty() && call.callee->inner == nullptr && function.frame->function == nullptr;
  const Question memo{call.callee->id, 0, "result"};
  if (const ValueRef* known = constant ? derived_.find(memo) : nullptr) return *known;
  const int64_t allowance = allowance_for(call);
  if (allowance < function.tree->scopes[code.index].size || running_.size() >= limits::kCallDepth) {
    ++(running_.size() < limits::kCallDepth ? caps_.steps : caps_.depth);
    return declared();
  }
  const int64_t outer_limit = std::exchange(step_limit_, steps_ + allowance);

  prefetch(function);
  const std::vector<ValueRef> parameters = bind_arguments(call);
  const CallStack* outer = std::exchange(stack_, values_.arena().make(CallStack{call.site(), stack_}));
  ValueRef result = invoke(function, parameters, false);
  stack_ = outer;
  step_limit_ = outer_limit;
  if (stack_ == nullptr) followed_ += steps_ - call_start_;
  const auto shareable = [](const Value& option) {
    return option.is(Kind::Unknown) || (option.is(Kind::Instance) && !models::is_module(option));
  };
  if (constant && result != nullptr && result->is(Kind::Union) && result->all(shareable)) derived_[memo] = result;
  if (result == nullptr) {
    // A method that only raises is abstract, and something else will be there. A function does not return.
    if (call.callee->inner == nullptr && !call.callee->assumed && stack_ != nullptr) return values_.unknown();
    const bool abstract =
        code.is(K::Function) && code.body().size > 0 && code.body().back().is(K::Raise) && code.body().size <= 2;
    if (machine_.concrete() && !abstract) return values_.unknown();
    live_ = true;
    return declared();
  }
  if (result->is(Kind::Unknown) && code[3]) {
    const Entered entered(*this, *function.frame);
    if (ValueRef stated = annotated(code[3])) result = stated;
  }
  return call.callee->assumed ? values_.assume(result) : result;
}

std::vector<ValueRef> Evaluator::bind_arguments(const Call& call) {
  const Closure& function = *call.callee->closure;
  const std::span<const Node> declared = function.site.node->parameters();
  std::vector<ValueRef> positional;
  positional.reserve(call.arguments.size() + 1);
  if (call.callee->inner != nullptr) positional.push_back(call.callee->inner);
  ValueRef further = nullptr;  // any argument whose position is not known
  bool further_keywords = false;
  for (const Argument& given : call.arguments) {
    if (given.stars == 2) further_keywords = true;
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
    }
    if (value->is(Kind::Unknown) && parameter[1]) {
      if (ValueRef stated = annotated(parameter[1])) value = stated;
    }
    if (value->facts.fresh) value = values_.edit(value, [](Value& option) { option.facts.fresh = false; });
    parameters.push_back(value);
  }
  return parameters;
}

// Null when the function never returns.
ValueRef Evaluator::invoke(const Closure& function, const std::vector<ValueRef>& parameters, bool general) {
  const Node& code = *function.site.node;
  const Scope& scope = function.tree->scopes[code.index];
  const bool was_reachable = reachable_;
  const Ambient outer_ambient = ambient_;
  Exits returns{store_.mark()};
  Frame& frame = new_frame(*function.site.module, *function.tree, code.index, function.frame);
  frame.function = &function;
  frame.receiver = parameters.empty() ? nullptr : parameters[0];
  frame.general = general;
  frame.returns = &returns;
  const Entered entered(*this, frame);
  for (size_t i = 0; i < parameters.size(); ++i) store_.initialise(variable(code.parameters()[i][0]), parameters[i]);
  for (ValueRef context : function.contexts) models::enter_context(*this, {context});

  running_.push_back(&code);
  ValueRef result = values_.none();
  if (code.is(K::Lambda)) {
    result = evaluate(code.body());
  } else {
    block(code.body());
  }
  running_.pop_back();
  if (!returns.outcomes.empty() || !live_ || reachable_ != was_reachable) {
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
  reachable_ = was_reachable;
  ambient_ = outer_ambient;
  frame.returns = nullptr;
  if (!scope.encloses) store_.release(returns.mark, frame.locals, frame.locals + scope.slots);
  if (scope.generator) {
    live_ = true;
    result = values_.sequence(Kind::Iterator, or_unknown(frame.yielded));
  }
  return result != nullptr && frame.relies_on_assumption ? values_.assume(result) : result;
}

ValueRef Evaluator::define_function(const Node& node) {
  Closure closure{here(node), frame_->tree, frame_, frame_->cls};
  std::vector<ValueRef> decorators;
  std::vector<ValueRef> contexts;
  bool skipped = machine_.concrete() && !reachable_;
  for (const Node& decorator : node.decorators()) {
    const bool accessor = decorator.is(K::Attribute) && one_of(decorator.text(), {"setter", "deleter", "getter"});
    ValueRef value = decorators.emplace_back(accessor ? values_.unknown() : evaluate(decorator));
    const std::string_view name = value->opaque() ? last_component(value->text) : "";
    if (accessor || name.ends_with("property")) closure.flavour = Flavour::Property;
    if (name == "staticmethod") closure.flavour = Flavour::Static;
    if (name == "classmethod") closure.flavour = Flavour::ClassMethod;
    if (models::may_change_autocast(*value)) contexts.push_back(value);
    skipped = skipped || skips(decorator, value);
  }
  std::vector<ValueRef> defaults;
  for (const Node& parameter : node.parameters()) {
    defaults.push_back(parameter[2] ? evaluate(parameter[2]) : nullptr);
    share(defaults.back());
  }
  closure.defaults = values_.arena().copy(defaults);
  closure.contexts = values_.arena().copy(contexts);
  ValueRef value = values_.make(
      {.kind = Kind::Function, .origin = values_.origin(here(node)), .closure = values_.arena().make(closure)});
  const bool root = frame_->general && asides_ == 0 && !skipped;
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
    live_ = true;
    const Closure* written = value->wrapped != nullptr ? value->wrapped : value->closure;
    const bool wraps = followed && result->is(Kind::Function);
    value = wraps ? values_.edit(result, [&](Value& wrapper) { wrapper.wrapped = written; }) : values_.assume(value);
  }
  return value;
}

}  // namespace castlint
