#include "analyzer/infer/evaluator.h"

#include "analyzer/infer/limits.h"

namespace castlint {

Evaluator::Evaluator(const World& world, Scenario scenario, Observer& observer, CapCounts& caps)
    : world_(world),
      scenario_(scenario),
      project_(world.project),
      observer_(observer),
      caps_(caps),
      process_(values_.new_id()),
      machine_{scenario.gpus, scenario.largest} {}

Evaluator::Evaluator(const Evaluator& earlier, Observer& observer, CapCounts& caps)
    : world_(earlier.world_),
      scenario_(earlier.scenario_),
      project_(earlier.project_),
      observer_(observer),
      caps_(caps),
      values_(earlier.values_),
      store_(earlier.store_, values_),
      process_(earlier.process_),
      machine_(earlier.machine_),
      followed_aside_(earlier.followed_aside_),
      derived_(earlier.derived_),
      module_names_(earlier.module_names_),
      unit_names_(earlier.unit_names_),
      member_names_(earlier.member_names_) {}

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
  event.general = frame_->general;
  event.reachable = reachable_ && (live_ || !machine_.concrete());
  event.certain = !doubtful_;
  event.in_branch_of_loop = frame_->loop != nullptr && branch_depth_ > frame_->loop->branch_depth;
  event.condition = store_.path().empty() ? 0 : store_.path().back();
  event.stack = stack_;
  event.ambient = ambient_;
  return event;
}

void Evaluator::emit(Event& event) {
  const bool visit = event.kind == EventKind::Call || event.kind == EventKind::Comparison;
  if (visit) last_event_ = &event;
  if (asides_ > 0) return;
  events_.push_back(&event);
  event.general = event.general && !machine_.concrete();
  if (visit && event.general) general_visits_.push_back(&event);
  if (!machine_.concrete()) note_risks(event);
}

void Evaluator::leave_by(Exits& exits, ValueRef value) {
  if (!live_) return;
  Outcome& outcome = exits.outcomes.emplace_back(store_.capture(exits.mark));
  outcome.value = value;
  outcome.reachable = reachable_;
  live_ = false;
}

ValueRef Evaluator::merge(std::vector<Outcome>& outcomes) {
  live_ = !outcomes.empty();
  if (!live_) return nullptr;
  reachable_ = std::any_of(outcomes.begin(), outcomes.end(), [](const Outcome& outcome) { return outcome.reachable; });
  if (reachable_) std::erase_if(outcomes, [](const Outcome& outcome) { return !outcome.reachable; });
  return store_.merge(outcomes);
}

ValueRef Evaluator::each_option(ValueRef value, FunctionRef<ValueRef(ValueRef)> action) {
  value = store_.possible(value);
  if (!value->is(Kind::Union)) return or_unknown(action(value));
  const bool was_doubtful = doubtful_;
  const bool was_reachable = reachable_;
  const Mark mark = store_.mark();
  std::vector<Outcome> outcomes;
  outcomes.reserve(value->items.size());
  for (size_t i = 0; i < value->items.size(); ++i) {
    for (const Literal literal : value->guards[i].literals()) store_.suppose(literal);
    doubtful_ = was_doubtful || value->guards[i].dropped();
    ValueRef result = action(value->items[i]);
    if (live_ && result != nullptr) {
      Outcome& outcome = outcomes.emplace_back(store_.capture(mark));
      outcome.value = result;
      outcome.doubtful = value->guards[i].dropped();
    }
    store_.rewind(mark);
    live_ = true;
    reachable_ = was_reachable;
  }
  doubtful_ = was_doubtful;
  if (outcomes.size() == 1) outcomes[0].literals.clear();  // the other options may only have been misread
  return outcomes.empty() ? values_.unknown() : store_.merge(outcomes);
}

ValueRef Evaluator::derived(uint32_t subject, std::string_view question, uint64_t detail,
                            FunctionRef<ValueRef()> make) {
  const Question key{subject, detail, question};
  if (const ValueRef* found = derived_.find(key)) return *found;
  ValueRef value = make();
  return derived_[key] = value;
}

ValueRef Evaluator::flag(uint32_t subject, std::string_view question, uint64_t detail) {
  return derived(subject, question, detail, [this] { return values_.make(Kind::Bool); });
}

ValueRef Evaluator::aside(FunctionRef<ValueRef()> action) {
  if (asides_ >= limits::kAsideDepth) {
    ++caps_.depth;
    return nullptr;
  }
  const auto state = [this] {
    return std::tie(stack_, ambient_, live_, reachable_, doubtful_, loop_depth_, steps_, step_limit_, followed_,
                    call_start_, precise_, purpose_, store_.log, last_event_);
  };
  const auto saved = std::apply([](const auto&... part) { return std::tuple(part...); }, state());
  // All asides share one allowance, apart from the root's.
  state() = std::tuple(nullptr, Ambient(), true, true, false, 0, 0, 0, followed_aside_, 0, false, Purpose::Run, nullptr,
                       nullptr);
  std::vector<const Node*> running = std::exchange(running_, {});
  const Store::Detour detour = store_.leave_path();
  ++asides_;
  ValueRef result = action();
  --asides_;
  followed_aside_ = scenario_.concrete() ? 0 : std::max(followed_aside_, followed_);
  store_.return_to_path(detour);
  state() = saved;
  running_ = std::move(running);
  return result;
}

}  // namespace castlint
