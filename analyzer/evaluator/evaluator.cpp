#include "analyzer/evaluator/evaluator.h"

#include "analyzer/infer/limits.h"
#include "analyzer/models/models.h"

namespace castlint {
namespace {

bool is_ambiguous(const Value& whole, size_t option) {
  for (size_t other = 0; other < whole.items.size(); ++other) {
    if (other != option && !whole.items[other]->is(Kind::None) &&
        !whole.guards[other].contradicts(whole.guards[option]))
      return true;
  }
  return false;
}

}  // namespace

Evaluator::Evaluator(const World& world, Scenario scenario, Summaries::Asker& asker, Observer& observer,
                     CapCounts& caps)
    : Interpreter(world, scenario), project_(world.project), observer_(observer), caps_(caps), asker_(asker) {}

Frame& Evaluator::new_frame(const Module& module, const Tree& tree, int32_t scope, Frame* parent) {
  const Cell locals = scope < 0 ? kNoCell : store_.allocate(tree.scopes[scope].slots);
  static constexpr Frame kBlank{};
  Frame& frame = *values_.arena().make(kBlank);
  frame.module = &module;
  frame.tree = &tree;
  frame.scope = scope;
  frame.locals = locals;
  frame.parent = parent;
  return frame;
}

Event& Evaluator::make_event(EventKind kind, Site site) {
  // Filling in a blank is several times as quick as copying what was just written.
  static constexpr Event kBlank{};
  Event& event = *values_.arena().make(kBlank);
  event.kind = kind;
  event.site = site;
  event.general = frame_->general && !flow_.sampled;
  event.reachable = flow_.reachable && (flow_.live || !machine_.concrete());
  // A fault with stand-ins is in the code that meets them, by whichever path it is reached.
  event.certainty = scenario_.stand_ins ? Certainty::Proved : flow_.certainty;
  event.in_branch_of_loop = frame_->loop != nullptr && flow_.branch_depth > frame_->loop->branch_depth;
  event.condition = store_.path().empty() ? 0 : store_.path().back();
  event.stack = calls_.stack;
  event.ambient = ambient_;
  return event;
}

void Evaluator::emit(Event& event) {
  const bool visit = event.kind == EventKind::Call || event.kind == EventKind::Comparison;
  if (visit) journal_.last = &event;
  if (detours_ > 0) return;
  if (scenario_.summary) {
    journal_.heeds_constants = journal_.heeds_constants || models::heeds_constants(event);
    return;
  }
  journal_.events.push_back(&event);
  event.general = event.general && !machine_.concrete();
  if (visit && event.general) journal_.general_visits.push_back(&event);
  if (!machine_.concrete()) note_risks(event);
}

void Evaluator::leave_by(Exits& exits, ValueRef value) {
  if (!flow_.live) return;
  Outcome& outcome = exits.outcomes.emplace_back(store_.capture(exits.mark));
  outcome.value = value;
  outcome.reachable = flow_.reachable;
  flow_.live = false;
}

ValueRef Evaluator::merge(std::vector<Outcome>& outcomes) {
  flow_.live = !outcomes.empty();
  if (!flow_.live) return nullptr;
  flow_.reachable =
      std::any_of(outcomes.begin(), outcomes.end(), [](const Outcome& outcome) { return outcome.reachable; });
  if (flow_.reachable) std::erase_if(outcomes, [](const Outcome& outcome) { return !outcome.reachable; });
  return store_.merge(outcomes);
}

ValueRef Evaluator::each_option(ValueRef value, FunctionRef<ValueRef(ValueRef)> action) {
  value = store_.possible(value);
  if (!value->is(Kind::Union)) return or_unknown(action(value));
  const Certainty outer = flow_.certainty;
  const bool was_reachable = flow_.reachable;
  const bool was_ambiguous = flow_.ambiguous;
  const Mark mark = store_.mark();
  std::vector<Outcome> outcomes;
  outcomes.reserve(value->items.size());
  for (size_t i = 0; i < value->items.size(); ++i) {
    const Certainty own = is_entangled(value->guards[i]) ? Certainty::Lost : value->guards[i].certainty();
    flow_.certainty = weakest(outer, own);
    flow_.ambiguous = was_ambiguous || (journal_.trained > 0 && is_ambiguous(*value, i));
    for (const Literal literal : value->guards[i].literals()) store_.suppose(literal);
    ValueRef result = action(value->items[i]);
    if (flow_.live && result != nullptr) {
      Outcome& outcome = outcomes.emplace_back(store_.capture(mark));
      outcome.value = result;
      outcome.certainty = own;
    }
    store_.rewind(mark);
    flow_.live = true;
    flow_.reachable = was_reachable;
  }
  flow_.certainty = outer;
  flow_.ambiguous = was_ambiguous;
  if (outcomes.size() == 1) outcomes[0].literals.clear();  // the other options may only have been misread
  return outcomes.empty() ? values_.unknown() : store_.merge(outcomes);
}

ValueRef Evaluator::derived(uint32_t subject, std::string_view question, uint64_t detail,
                            FunctionRef<ValueRef()> make) {
  return memory_.recall({subject, detail, question}, make);
}

ValueRef Evaluator::detour(FunctionRef<ValueRef()> action) {
  if (detours_ >= limits::kDetourDepth) {
    ++caps_.depth;
    return nullptr;
  }
  const auto state = [this] {
    return std::tie(calls_, ambient_, flow_, store_.log, store_.decided, journal_.last, process_, values_.lasting);
  };
  auto saved = std::apply([](auto&... part) { return std::tuple(std::move(part)...); }, state());
  state() = std::tuple(CallState(), Ambient(), Flow(), nullptr, nullptr, nullptr, values_.new_id(), true);
  const Store::Detour left = store_.leave_path();
  const Risks risks = machine_;
  ++detours_;
  ValueRef result = action();
  static_cast<Risks&>(machine_) = risks;
  --detours_;
  store_.return_to_path(left);
  state() = std::move(saved);
  return result;
}

bool Evaluator::is_hurried() const {
  return calls_.steps > (detours_ > 0 ? limits::kStepsPerDetour : limits::kStepsPerRoot) ||
         (calls_.stack != nullptr && calls_.steps - calls_.start > limits::kStepsPerCall);
}

}  // namespace castlint
