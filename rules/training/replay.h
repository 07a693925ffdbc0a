#pragma once

#include <optional>
#include <vector>

#include "analyzer/infer/step.h"
#include "base/function_ref.h"
#include "rules/report.h"

// Plays recorded steps back along one path through the program. What the path leaves open may or may not happen, so a
// state holds all that can be the case, and a fault counts only when all of that is faulty.
namespace castlint {

using Steps = std::span<const Step>;

enum class Happens : uint8_t { No, Perhaps, Yes };

// The conditions that one playback takes to be true.
struct Path {
  std::vector<Literal> literals;
  bool lasting = false;  // even those that are tested anew hold in every pass of their loop

  auto operator<=>(const Path&) const = default;
};

// Calls `visit` with the steps of each function that ran apart, and with those of the root itself.
void for_each_run(const Context& context, FunctionRef<void(Steps)> visit);

bool has_step(Steps steps, StepKind kind);

// The least id of a condition that is tested anew in each pass of a training loop.
uint32_t first_varying(Steps steps);

// A State has `join(const State&)`, which widens it to what either may be.
template <typename State>
class Replay {
 public:
  // It does the step to the state. `sure` says that the path leads there, so that a fault is one.
  using Action = FunctionRef<void(const Step& step, State& state, bool sure)>;

  explicit Replay(const Path& path) : path_(path) {}

  Happens holds(std::span<const Literal> literals) const {
    Happens result = Happens::Yes;
    for (const Literal literal : literals) {
      const bool open = static_cast<uint32_t>(std::abs(literal)) >= open_from_;
      const auto taken = [&](Literal one) { return !open && std::ranges::binary_search(path_.literals, one); };
      result = std::min(result, taken(literal) ? Happens::Yes : taken(-literal) ? Happens::No : Happens::Perhaps);
    }
    return result;
  }
  Happens runs(const Step& step) const {
    return std::min(holds(step.when), step.sure ? Happens::Yes : Happens::Perhaps);
  }
  // The `with` blocks around the step that is being played, outermost first.
  std::span<const Step* const> blocks() const { return blocks_; }

  void play(Steps steps, const Action& action) {
    Flow flow{State()};
    Exits exits;
    play(steps, flow, exits, action);
  }

 private:
  using Flow = std::optional<State>;  // empty where the path does not lead
  struct Exits {
    Flow breaks, continues, returns;
  };

  static void join(Flow& flow, const Flow& other) {
    if (flow && other) flow->join(*other);
    if (!flow) flow = other;
  }

  void play(Steps steps, Flow& flow, Exits& exits, const Action& action) {
    for (const Step& step : steps) {
      if (!flow || --budget_ < 0) return flow.reset();
      const Happens happens = step.body.empty() ? runs(step) : Happens::Yes;
      if (happens == Happens::No || step.kind == StepKind::Root) continue;
      const Flow skipped = happens == Happens::Perhaps ? flow : std::nullopt;
      switch (step.kind) {
        case StepKind::Loop: repeat(step, flow, exits, action); break;
        case StepKind::Call: {
          Exits own;
          play(step.body, flow, own, action);
          join(flow, own.returns);
          break;
        }
        case StepKind::Block:
          blocks_.push_back(&step);
          play(step.body, flow, exits, action);
          blocks_.pop_back();
          break;
        case StepKind::Break: join(exits.breaks, std::exchange(flow, std::nullopt)); break;
        case StepKind::Continue: join(exits.continues, std::exchange(flow, std::nullopt)); break;
        case StepKind::Return: join(exits.returns, std::exchange(flow, std::nullopt)); break;
        default: action(step, *flow, happens == Happens::Yes);
      }
      join(flow, skipped);
    }
  }

  // A training loop makes three passes, and the path decides its own tests for the middle one. Any other makes one.
  void repeat(const Step& loop, Flow& flow, Exits& outer, const Action& action) {
    const uint32_t open_outside = open_from_;
    const bool trains = has_step(loop.body, StepKind::Backward);
    Exits own;
    for (int pass = 0; pass < (trains ? 3 : 1); ++pass) {
      const bool decided = trains && (pass == 1 || path_.lasting);
      open_from_ = decided ? open_outside : std::min(open_outside, loop.first_id);
      play(loop.body, flow, own, action);
      join(flow, std::exchange(own.continues, std::nullopt));
    }
    open_from_ = open_outside;
    join(flow, own.breaks);
    join(outer.returns, own.returns);
  }

  const Path& path_;
  uint32_t open_from_ = UINT32_MAX;  // conditions from this id on may go either way
  std::vector<const Step*> blocks_;
  int budget_ = 20000;  // steps; nested loops multiply them
};

// The paths on which one or two of `wanted` are reached, each with one more test of a training loop going either way.
std::vector<Path> paths_to(std::span<const Step* const> wanted, Steps steps, const Context& context);

}  // namespace castlint
