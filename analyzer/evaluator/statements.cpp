#include "analyzer/evaluator/evaluator.h"
#include "analyzer/infer/limits.h"
#include "analyzer/models/models.h"
#include "analyzer/python/scopes.h"
#include "base/text.h"

namespace castlint {

using K = NodeKind;

namespace {

// A `return` straight after a loop that returns what it finds. Nothing shows that the loop ever finds nothing.
bool ends_a_search(const Node& exit) {
  if (&exit == exit.parent()->children().data() || !(&exit - 1)->is(K::For)) return false;
  bool finds = false;
  walk(*(&exit - 1), [&](const Node& node) { finds = finds || node.is(K::Return); });
  return finds;
}

}  // namespace

void Evaluator::block(const Node& node) {
  for (const Node& child : node.children()) {
    if (!flow_.live) {
      if (!frame_->general) return;
      flow_.live = true;  // dead code is still read, to report what is written in it
      flow_.reachable = false;
    }
    statement(child);
  }
}

void Evaluator::statement(const Node& node) {
  ++calls_.steps;
  switch (node.kind) {
    case K::Block: return block(node);
    case K::Expression: {
      const Argument value = argument(node[0]);
      if (detours_ > 0 || (value.producer == nullptr && !value.value->is(Kind::External))) return;
      Event& event = make_event(EventKind::Discard, here(node[0]));
      event.receiver = value;
      event.result = value.value;
      return emit(event);
    }
    case K::Assign: {
      const Argument value = argument(node.back());
      for (const Node& target : node.children().first(node.size - 1)) assign(target, value);
      return;
    }
    case K::Annotated: {
      if (!node[2] && frame_->cls == nullptr) return;
      Argument value = node[2] ? argument(node[2]) : Argument{values_.unknown()};
      if (value.value->is(Kind::Unknown)) {
        if (ValueRef declared = annotated(node[1])) value.value = stated_as(value.value, declared);
      }
      return assign(node[0], value);
    }
    case K::Augmented: return augment(node);
    case K::Return: {
      ValueRef value = node[0] ? evaluate(node[0]) : values_.none();
      if (assumes_half() && calls_.stack != nullptr) value = models::passed_through(*this, value, here(node));
      if (detours_ == 0) {
        Event& event = make_event(EventKind::Return, here(node));
        event.result = snapshot(value);
        emit(event);
      }
      if (journal_.trained > 0) record({StepKind::Return});
      if (frame_->returns != nullptr && flow_.live) {
        leave_by(*frame_->returns, value);
        if (frame_->returns->outcomes.size() > 1 && ends_a_search(node))
          frame_->returns->outcomes.back().certainty = Certainty::Lost;
      }
      flow_.live = false;
      return;
    }
    case K::Raise:
      for (const Node& child : node.children()) {
        if (frame_->general) evaluate(child);
      }
      flow_.live = false;
      return;
    case K::Assert: {
      const auto fail = [&] {
        if (node.size > 1 && frame_->general) evaluate(node[1]);
        flow_.live = false;
        return nullptr;
      };
      branch(test(node[0]), node, [] { return nullptr; }, fail);
      return;
    }
    case K::Delete:
      for (const Node& target : node.children()) {
        if (target.is(K::Subscript)) escape(evaluate(target[0]));
        if (target.is(K::Name)) bind(target, values_.unknown());
      }
      return;
    case K::Break:
    case K::Continue:
      // The passes of an unrolled loop are recorded one after the other.
      if (journal_.trained > 0 && frame_->loop != nullptr)
        record({frame_->loop->unrolled ? StepKind::Escape : node.is(K::Break) ? StepKind::Break : StepKind::Continue});
      if (frame_->loop != nullptr) leave_by(node.is(K::Break) ? frame_->loop->breaks : frame_->loop->continues);
      return;
    case K::Import:
    case K::ImportFrom: return import_statement(node);
    case K::If: return if_statement(node, 0);
    case K::For:
    case K::While: return loop_statement(node);
    case K::Try: return try_statement(node);
    case K::With: return with_statement(node, 0);
    case K::Match: return match_statement(node);
    case K::Function: return bind(node[0], define_function(node));
    case K::Class: return bind(node[0], define_class(node));
    default: return;
  }
}

void Evaluator::assign(const Node& target, const Argument& value) {
  ValueRef held = value.value;
  // An iterator that has a name may be used up.
  if (held->is_constant(Kind::Iterator) && !one_of(target.kind, {K::Tuple, K::List}))
    held = values_.sequence(Kind::Iterator, values_.any_item(*held));
  if (held->find([](const Value& option) { return option.facts.fresh; }) != nullptr) {
    held = values_.edit(held, [](Value& option) { option.facts.fresh = false; });
  }
  if (calls_.blocks > 0 && ambient_.grad != false && !held->known) values_.note(held, Use::Cast);
  if (assumes_half() && target.is(K::Name)) held = models::passed_through(*this, held, here(target));
  Argument owner;
  switch (target.kind) {
    case K::Name: bind(target, held); break;
    case K::Attribute:
      owner = argument(target[0]);
      set_attribute(owner.value, target.text(), held);
      // Assigning `data` changes the tensor itself.
      if (const Cell cell = target.text() == "data" && owner.value->is(Kind::Tensor) ? place(target[0]) : kNoCell;
          store_.raw(cell) != nullptr) {
        store_.write(
            cell, values_.edit(store_.raw(cell), [&](Value& tensor) { tensor.facts = {.role = tensor.facts.role}; }));
      }
      break;
    case K::Subscript:
      owner = argument(target[0]);
      set_item(owner.value, argument(target[1]), {held, value.node}, here(target));
      break;
    case K::Tuple:
    case K::List: return unpack(target, held);
    default: return;
  }
  const std::string_view name = target.text();
  if (detours_ == 0) {
    Event& event = make_event(EventKind::Store, here(target));
    event.receiver = owner;
    event.name = name;
    event.result = target.is(K::Name) && frame_->function == nullptr && held->is(Kind::Dict) ? snapshot(held) : held;
    if (world_.settings.inspecting && held->is(Kind::Instance)) {
      std::vector<Argument> weights;
      models::visit_weights(*this, held, [&](ValueRef weight) { weights.push_back({weight}); });
      event.operands = Arguments(values_.arena().copy(weights));
    }
    emit(event);
  }
  if (name == "device_type") models::choose_device_type(*this, held, here(target));
  if (target.is(K::Attribute) && one_of(name, {"fp16", "bf16"})) models::report_flags(*this, owner, here(target));
}

void Evaluator::unpack(const Node& target, ValueRef value) {
  const std::span<const Node> targets = target.children();
  const auto star = static_cast<size_t>(
      std::find_if(targets.begin(), targets.end(), [](const Node& node) { return node.is(K::Starred); }) -
      targets.begin());
  for (size_t index = 0; index < targets.size(); ++index) {
    ValueRef part = each(value, [&](ValueRef whole) -> ValueRef {
      const auto known = items(whole);
      if (whole->is(Kind::None)) return nullptr;
      if (!known || index == star) {
        ValueRef any = or_unknown(element(whole));
        return any->is(Kind::Union) && models::common_tensor(*this, *any) == nullptr ? values_.doubt(any) : any;
      }
      if (star == targets.size() ? known->size() != targets.size() : known->size() + 1 < targets.size()) return nullptr;
      ValueRef item = (*known)[index < star ? index : known->size() - (targets.size() - index)];
      return whole->assumed() ? values_.assume(item) : item;
    });
    if (index == star) part = container(Kind::List, values_.sequence(Kind::Tuple, part));
    // Each target is an object of its own, though one summary describes them all.
    if (!part->known && part->kind < Kind::Tuple && !items(value))
      part = values_.edit(part, [](Value& option) { option.id = 0; });
    assign(index == star ? targets[index][0] : targets[index], {part});
  }
}

void Evaluator::augment(const Node& node) {
  const Node& target = node[0];
  const Argument owner = target.is(K::Name) || target.size == 0 ? Argument() : argument(target[0]);
  const Argument index = target.is(K::Subscript) ? argument(target[1]) : Argument();
  ValueRef before = target.is(K::Attribute)   ? attribute(owner.value, target.text(), here(target))
                    : target.is(K::Subscript) ? subscript(owner.value, index.value, here(target))
                                              : evaluate(target);
  ValueRef after = binary(node.op, {before, &target}, argument(node[1]), here(node), true);
  if (target.is(K::Name)) assign(target, {after});
  if (target.is(K::Attribute)) set_attribute(owner.value, target.text(), after);
  if (target.is(K::Subscript)) set_item(owner.value, index, {after}, here(target));
}

void Evaluator::if_statement(const Node& node, size_t clause) {
  if (clause + 1 == node.size) return block(node[clause]);
  const auto yes = [&] { return block(node[clause + 1]), nullptr; };
  const auto no = [&] { return if_statement(node, clause + 2), nullptr; };
  branch(test(node[clause]), node, yes, no);
}

void Evaluator::try_statement(const Node& node) {
  // Code that works with or without PyTorch is read as it runs with it.
  if (node[0].size == 1 && here(node[0][0]).text() == "import torch" && !node.back())
    return block(node[0]), block(node[node.size - 2]);
  const Mark mark = store_.mark();
  const bool was_reachable = flow_.reachable;
  const Cell first_new = store_.cell_count();
  Exits normal{mark};
  std::vector<Write> written;
  std::vector<Write>* outer_log = std::exchange(store_.log, &written);
  const auto raised = static_cast<Literal>(values_.new_id());
  values_.note(raised, Use::Unchosen);
  store_.suppose(-raised);
  const bool expected = ambient_.expects_error;
  for (const Node& handler : node.children().subspan(1, node.size - 3)) {
    if (handler[0].text() == "TypeError") ambient_.expects_error = true;
  }
  block(node[0]);
  ambient_.expects_error = expected;
  const size_t written_by_body = written.size();
  if (flow_.live) block(node[node.size - 2]);
  leave_by(normal);

  // An exception may come after any write of the body.
  const auto interrupt = [&](size_t writes) {
    store_.rewind(mark);
    flow_.live = true;
    flow_.reachable = was_reachable;
    store_.suppose(raised);
    for (size_t i = 0; i < writes; ++i) {
      const auto [cell, value] = written[i];
      if (cell >= first_new && cell < frame_->locals) continue;
      if (cell < first_new || frame_->names != 0)
        store_.write(cell, values_.unite({{store_.raw(cell)}, {value}}, true));
    }
  };
  for (const Node& handler : node.children().subspan(1, node.size - 3)) {
    interrupt(written_by_body);
    if (handler[1]) assign(handler[1], {values_.unknown()});
    const size_t before = normal.outcomes.size();
    block(handler[2]);
    leave_by(normal);
    if (normal.outcomes.size() > before && before > 0) normal.outcomes.back().certainty = Certainty::Lost;
  }
  store_.log = outer_log;
  if (outer_log != nullptr) outer_log->insert(outer_log->end(), written.begin(), written.end());

  const Node& finally = node.back();
  const auto resume = [&] {
    store_.rewind(mark);
    merge(normal.outcomes);
  };
  resume();
  if (!finally) return;
  // Nested blocks would be run twice at each level.
  const bool hurried = frame_->general && is_hurried();
  if (flow_.live && !hurried) block(finally);
  if (!frame_->general) return;
  // What holds for every run of the `finally` block is seen last, from the state that an exception leaves.
  normal.outcomes.clear();
  leave_by(normal);
  interrupt(written.size());
  const Flow outer = flow_;
  flow_.certainty = Certainty::Lost, flow_.surveying = true;
  const size_t steps = journal_.steps.size();
  block(finally);
  if (!hurried) journal_.steps.resize(steps);
  flow_.certainty = outer.certainty, flow_.surveying = outer.surveying;
  resume();
}

void Evaluator::match_statement(const Node& node) {
  evaluate(node[0]);
  Exits arms{store_.mark()};
  const bool was_reachable = flow_.reachable;
  for (const Node& arm : node.children().subspan(1)) {
    const uint32_t matched = values_.new_id();
    values_.note(matched, Use::Unchosen);
    store_.suppose(static_cast<Literal>(matched));
    for (const Node& name : arm[0].children()) bind(name, values_.unknown());
    if (arm[1]) evaluate(arm[1]);
    block(arm[2]);
    leave_by(arms);
    store_.rewind(arms.mark);
    flow_.live = true;
    flow_.reachable = was_reachable;
  }
  leave_by(arms);  // no pattern matched
  for (Outcome& outcome : arms.outcomes)
    outcome.certainty = Certainty::Lost;  // patterns are not correlated with other tests
  merge(arms.outcomes);
}

}  // namespace castlint
