#include "driver/inspect/explanation.h"

#include <fmt/core.h>

#include "base/text.h"
#include "driver/inspect/describe.h"
#include "rules/promotion/history.h"
#include "rules/report.h"

namespace castlint {
namespace {

bool spans_row(Site site, uint32_t row) {
  const SourceFile& file = site.module->source();
  return file.position(site.node->span.begin).row <= row && row <= file.position(site.node->span.end).row;
}

constexpr std::string_view kAnyMachine = "on any machine";

std::string machine_of(const Trace& trace) {
  if (trace.scenario.defaults) return "with the default settings";
  if (!trace.machine.concrete()) return std::string(kAnyMachine);
  return trace.machine.gpus == 0 ? "with no GPU"
                                 : fmt::format("with {} GPU{}", trace.machine.gpus, trace.machine.gpus == 1 ? "" : "s");
}

std::string name_of_op(const Event& event) {
  if (event.op == nullptr) return event.kind == EventKind::Call ? "a call" : std::string(event.name);
  if (event.op->base_name == "to") return "a cast or a move";
  return event.op->base_name.ends_with("item__") ? "indexing" : std::string(event.op->base_name);
}

// Follows a value of which `known` says nothing back through the events, to where that began.
class Losses {
 public:
  explicit Losses(const Trace& trace) {
    for (const Event* event : trace.events) {
      if (event->result == nullptr || event->kind == EventKind::Return) continue;
      for (ValueRef option : event->result->options()) first_.try_emplace(option->id, event);
    }
  }

  std::optional<Note> of(ValueRef value, std::string (*known)(const Value&)) const {
    constexpr int kFurthest = 200;
    const Event* last = nullptr;
    for (int step = 0; value != nullptr && step < kFurthest; ++step) {
      const auto found = first_.find(value->id);
      if (found == first_.end() || found->second == last) {
        value = value->inner;
        continue;
      }
      last = found->second;
      const auto is_cause = [&](const Argument& given) {
        return !given.value->is_number() && known(*given.value).empty();
      };
      const auto cause =
          last->kind == EventKind::Op ? std::ranges::find_if(last->operands, is_cause) : last->operands.end();
      value = cause != last->operands.end() ? cause->value : last->kind == EventKind::Store ? value->inner : nullptr;
    }
    return last != nullptr ? std::optional(Note{last->site.location(), reason_of(*last)}) : std::nullopt;
  }

 private:
  static std::string reason_of(const Event& event) {
    if (event.kind == EventKind::Store)
      return fmt::format(
          fmt::runtime(event.node().parent()->is(NodeKind::Parameter) ? "no caller says what the parameter {} is"
                                                                      : "nothing says what {} is given here"),
          quoted(event.site));
    return fmt::format("castlint cannot tell it from {}", quoted(event.site));
  }

  std::unordered_map<uint32_t, const Event*> first_;
};

ExplainedOperand explain_operand(const Argument& given, const Event& event, const Losses& losses) {
  const Value& value = *given.value;
  const bool written = given.node != nullptr && event.node().span.contains(given.node->span);
  ExplainedOperand operand{written                           ? quoted(event.site.at(*given.node))
                           : value.facts.role != Role::Plain ? "the weights"
                                                             : "its input",
                           "a number"};
  if (value.is_number()) return operand;
  const std::string_view dtype = info(value.facts.dtype).name;
  const std::string device = known_device(value) + (value.facts.gpu >= 0 ? fmt::format(":{}", value.facts.gpu) : "");
  operand.text =
      fmt::format("{}{}{}", value.facts.guessed() ? "probably " : "", dtype.empty() ? "an unknown dtype" : dtype,
                  value.is(Kind::Array) ? ", in NumPy"
                  : device.empty()      ? ", on an unknown device"
                                        : " on " + device);
  const auto note = [&](const Origin* origin, std::string message) {
    if (origin != nullptr) operand.notes.push_back({origin->site.location(), std::move(message)});
  };
  const auto lost = [&](std::string_view fact, std::string (*known)(const Value&)) {
    if (const std::optional<Note> found = losses.of(&value, known))
      operand.notes.push_back({found->location, fmt::format("the {} is lost: {}", fact, found->message)});
  };
  if (dtype.empty()) lost("dtype", known_dtype);
  if (!dtype.empty() && value.origin != nullptr) {
    const Origin* first = creation_of(value);
    note(first, fmt::format("{} comes from {}", dtype, quoted(first->site)));
    if (value.origin->site.node != first->site.node)
      note(value.origin, fmt::format("and through {}", quoted(value.origin->site)));
  }
  if (device.empty() && !value.is(Kind::Array)) lost("device", known_device);
  if (!device.empty() && value.facts.device_origin != nullptr)
    note(value.facts.device_origin, fmt::format("{} comes from {}", device, quoted(value.facts.device_origin->site)));
  return operand;
}

// With indices and masks, which decide no dtype.
std::vector<Argument> tensors_of(const Event& event) {
  std::vector<Argument> all(event.operands.begin(), event.operands.end());
  const auto add = [&](const Argument& given) {
    const auto is_it = [&](const Argument& known) {
      return given.value->find([&](const Value& one) { return one.id == known.value->id; }) != nullptr;
    };
    if (given.value == nullptr || std::ranges::any_of(all, is_it)) return;
    for (ValueRef option : given.value->options()) {
      if (one_of(option->kind, {Kind::Tensor, Kind::Array}) ||
          (option->is(Kind::Unknown) && event.kind == EventKind::Call))
        all.push_back({option, given.node});
    }
  };
  add(event.culprit);
  add(event.partner);
  if (event.receiver.value != nullptr && event.receiver.value->find(Kind::Tensor) != nullptr) add(event.receiver);
  std::ranges::for_each(event.arguments, add);
  return all;
}

class Explainer : public Observer {
 public:
  Explainer(const Module& module, uint32_t row, std::span<const SourceLine> path)
      : module_(module), row_(row), path_(path) {}

  void observe(const Trace& trace) override {
    if (trace.scenario.stand_ins) return;
    std::optional<Losses> losses;
    for (const Event* event : trace.events) {
      if (event->site.module != &module_ ||
          !one_of(event->kind, {EventKind::Op, EventKind::Library, EventKind::Call}) || !event->reachable ||
          !spans_row(event->site, row_))
        continue;
      if (!losses) losses.emplace(trace);
      ExplainedOp op{event->node().span, name_of_op(*event), event->refusal != Refusal::None && event->certain()};
      for (const Argument& given : tensors_of(*event)) op.operands.push_back(explain_operand(given, *event, *losses));
      const int rank =
          (event->kind != EventKind::Call ? 4 : 0) + (is_on_path(*event) ? 2 : 0) + (event->certain() ? 1 : 0);
      if (!op.operands.empty() && rank >= best_rank_) keep(op, rank, *event, trace);
    }
  }

  std::vector<ExplainedOp> take() {
    std::vector<ExplainedOp> ops;
    for (auto& [key, op] : ops_) {
      ops.push_back(std::move(op));
      settle(ops.back().machines);
    }
    std::ranges::stable_partition(ops, &ExplainedOp::raises);
    // A traceback ends at the first that raises.
    if (!path_.empty() && !ops.empty() && ops[0].raises)
      std::erase_if(ops, [first = ops[0].span](const ExplainedOp& op) { return !op.raises || op.span != first; });
    return ops;
  }

 private:
  // The run for any machine also shows what only some of them do.
  void settle(std::vector<std::string>& machines) const {
    if (std::erase(machines, kAnyMachine) == 0) return;
    const auto has = [&](const std::string& machine) { return std::ranges::find(machines, machine) != machines.end(); };
    if (std::ranges::none_of(tried_, has) || std::ranges::all_of(tried_, has)) machines = {std::string(kAnyMachine)};
  }

  bool is_on_path(const Event& event) const {
    for (const CallStack* caller = event.stack; caller != nullptr; caller = caller->outer) {
      const auto is_call = [&](const SourceLine& line) {
        return line.path == caller->call.module->path() && spans_row(caller->call, line.row);
      };
      if (std::ranges::none_of(path_, is_call)) return false;
    }
    return !path_.empty() && (event.stack != nullptr || path_.size() == 1);
  }

  void keep(const ExplainedOp& op, int rank, const Event& event, const Trace& trace) {
    if (std::exchange(best_rank_, rank) < rank) ops_.clear();
    std::string facts = op.name;
    for (const ExplainedOperand& operand : op.operands) facts += "\n" + operand.text;
    ExplainedOp& kept = ops_.try_emplace({op.span.end, op.span.size(), facts}, op).first->second;
    const auto add = [](auto& list, const auto& item) {
      if (std::ranges::find(list, item) == list.end()) list.push_back(item);
    };
    add(kept.machines, machine_of(trace));
    if (trace.machine.concrete() && !trace.scenario.defaults) add(tried_, machine_of(trace));
    if (const CallStack* first = outermost(event.stack)) add(kept.callers, first->call.location());
  }

  const Module& module_;
  uint32_t row_;
  std::span<const SourceLine> path_;
  std::vector<std::string> tried_;  // the particular machines on which the line ran
  int best_rank_ = 0;               // ops say more than calls, and a visit along the path more than others
  std::map<std::tuple<uint32_t, uint32_t, std::string>, ExplainedOp> ops_;  // in the order in which they run
};

}  // namespace

std::vector<ExplainedOp> explain_line(const Workspace& workspace, const Module& module, uint32_t row,
                                      std::span<const SourceLine> path) {
  Explainer explainer(module, row, path);
  for (const Module* root : workspace.project().with_dependents({&module})) {
    const auto is_in_root = [&](const SourceLine& line) { return line.path == root->path(); };
    if (path.empty() || std::ranges::any_of(path, is_in_root)) inspect(workspace, *root, explainer, std::nullopt);
  }
  return explainer.take();
}

}  // namespace castlint
