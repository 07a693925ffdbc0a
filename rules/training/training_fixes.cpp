#include "rules/training/training_fixes.h"

#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "base/text.h"

namespace castlint {
namespace {

constexpr std::string_view kScaledBackward = "scaler.scale(loss).backward()";
constexpr std::string_view kStepAndUpdate = "scaler.step(optimizer)\nscaler.update()";
constexpr std::string_view kClip = "torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)";

std::string scaler_loop(std::string_view backward, std::string_view step) {
  return fmt::format(
      "for _ in range(steps):\n    optimizer.zero_grad()\n    with autocast():\n        loss = forward()\n    {}\n",
      replace_all(fmt::format("{}\n{}", backward, step), "\n", "\n    "));
}

Trial scaler_trial(std::string_view backward, std::string_view step, bool clips = false) {
  const std::string clip = clips ? fmt::format("{}\n", kClip) : "";
  return {scaler_loop(backward, step),
          scaler_loop(kScaledBackward,
                      fmt::format("{}{}{}", clips ? "scaler.unscale_(optimizer)\n" : "", clip, kStepAndUpdate)),
          scaler_loop("loss.backward()", clip + "optimizer.step()")};
}

const Node* function_of(const Node& node) {
  const Node* outer = &node;
  while (outer->parent() != nullptr && !one_of(outer->kind, {NodeKind::Function, NodeKind::Lambda}))
    outer = outer->parent();
  return outer;
}

// The text of `node`, a part of `user`, if it means the same at `place`. Else empty.
std::string_view spelled_at(const Step& place, const Step& user, const Node* node) {
  const Site from = user.call->site;
  const bool near = user.call->stack == place.call->stack && function_of(*from.node) == function_of(place.call->node());
  if (node == nullptr || !near || !is_pure(*node) || contains(from.at(*node).text(), "\n")) return {};
  return from.at(*node).text();
}

// The statement that is this call or assigns it, if it has its lines to itself.
const Node* own_statement(const Event& call) {
  const Node& statement = statement_of(call.node());
  const bool plain =
      one_of(statement.kind, {NodeKind::Expression, NodeKind::Assign}) && &statement.back() == &call.node();
  return plain && delete_statement(call.site.module->source(), statement.span) ? &statement : nullptr;
}

Edit line_before(const SourceFile& source, const Node& statement, std::string_view code) {
  const uint32_t at = statement.span.begin;
  return {{at, at}, fmt::format("{}{}{}", code, source.newline_at(at), source.indentation_at(at))};
}

Edit line_after(const SourceFile& source, const Node& statement, std::string_view code) {
  const uint32_t at = statement.span.begin;
  const auto end =
      static_cast<uint32_t>(std::min(source.text().find_first_of("\r\n", statement.span.end), source.text().size()));
  return {{end, end}, fmt::format("{}{}{}", source.newline_at(at), source.indentation_at(at), code)};
}

std::vector<const Step*> steps_of(Steps steps, StepKind kind) {
  std::vector<const Step*> found;
  walk(steps, [&](const Step& step) {
    if (step.kind == kind) found.push_back(&step);
  });
  return found;
}

// Whether all of them are one place in the source.
bool is_one_call(const std::vector<const Step*>& steps) {
  return !steps.empty() && std::ranges::all_of(steps, [&](const Step* step) {
    return step->call->site.node == steps[0]->call->site.node;
  });
}

// Whether a loop that `other` is not in repeats `node`, as one over several optimizers does.
bool is_in_own_loop(const Node& node, const Node& other) {
  for (const Node* outer = &node; outer != nullptr && !outer->span.contains(other.span); outer = outer->parent()) {
    if (one_of(outer->kind, {NodeKind::For, NodeKind::While})) return true;
  }
  return false;
}

// Unscaling is safe once between steps, so the clip must be the only one, and run only where the step follows.
std::shared_ptr<Fix> unscale_first(const Step& clip, Steps steps) {
  const std::vector<const Step*> takers = steps_of(steps, StepKind::ScalerStep);
  const Node* statement = own_statement(*clip.call);
  if (statement == nullptr || !is_one_call(takers) || !is_one_call(steps_of(steps, StepKind::Clip)) ||
      has_step(steps, StepKind::Unscale) || takers[0]->framework)
    return nullptr;
  const Event& step = *takers[0]->call;
  const Node* block = statement_of(step.node()).parent();
  const bool follows = block->span.contains(statement->span) && statement->span.end <= step.node().span.begin;
  const std::string_view scaler = spelled_at(clip, *takers[0], step.receiver.node);
  const std::string_view optimizer = spelled_at(clip, *takers[0], step.arguments[0].node);
  if (!follows || is_in_own_loop(*statement, step.node()) || scaler.empty() || optimizer.empty()) return nullptr;
  const Site site = clip.call->site;
  return training_fix(
      site, {line_before(site.module->source(), *statement, fmt::format("{}.unscale_({})", scaler, optimizer))},
      scaler_trial(kScaledBackward, fmt::format("{}\n{}", kClip, kStepAndUpdate), true));
}

std::shared_ptr<Fix> step_by_scaler(const ScalerFault& fault, Steps steps) {
  const Event& call = *fault.culprit->call;
  const Node* statement = own_statement(call);
  const std::string_view scaler = spelled_at(*fault.culprit, *fault.scaling, fault.scaling->call->receiver.node);
  const std::string_view optimizer = spelled_at(*fault.culprit, *fault.culprit, call.receiver.node);
  if (statement == nullptr || scaler.empty() || optimizer.empty() || has_step(steps, StepKind::ScalerStep))
    return nullptr;
  // Every other optimizer would need the same, and the update would have to follow the last.
  const Players players(steps);
  std::vector<const Step*> direct = steps_of(steps, StepKind::OptimizerStep);
  std::erase_if(direct, [&](const Step* step) {
    return step->subject != nullptr && contains(lowercase(step->call->site.text()), "sched") &&
           !players.is_optimizer(step->subject);
  });
  if (!is_one_call(direct) ||
      std::ranges::any_of(direct, [&](const Step* step) { return step->subject->id != direct[0]->subject->id; }) ||
      is_in_own_loop(call.node(), fault.scaling->call->node()))
    return nullptr;
  std::vector<Edit> edits{{call.node().span, fmt::format("{}.step({})", scaler, optimizer)}};
  if (!has_step(steps, StepKind::Update))
    edits.push_back(line_after(call.site.module->source(), *statement, fmt::format("{}.update()", scaler)));
  return training_fix(call.site, std::move(edits), scaler_trial(kScaledBackward, "optimizer.step()"));
}

std::shared_ptr<Fix> scale_loss(const ScalerFault& fault) {
  const Event& call = *fault.culprit->call;
  const std::string_view scaler = spelled_at(*fault.culprit, *fault.cause, fault.cause->call->receiver.node);
  if (scaler.empty() || call.name != "backward" || call.receiver.value != fault.culprit->subject) return nullptr;
  const Span loss = call.receiver.node->outer;
  const bool bracketed = call.receiver.node->parenthesised();
  std::vector<Edit> edits{{{loss.begin, loss.begin}, fmt::format("{}.scale{}", scaler, bracketed ? "" : "(")}};
  if (!bracketed) edits.push_back({{loss.end, loss.end}, ")"});
  return training_fix(call.site, std::move(edits), scaler_trial("loss.backward()", kStepAndUpdate));
}

std::shared_ptr<Fix> add_update(const Step& culprit, Steps steps) {
  const std::vector<const Step*> takers = steps_of(steps, StepKind::ScalerStep);
  if (has_step(steps, StepKind::Update) || !is_one_call(takers)) return nullptr;
  const Event& call = *takers[0]->call;
  const Node* statement = own_statement(call);
  const std::string_view scaler = spelled_at(culprit, *takers[0], call.receiver.node);
  const auto is_other = [&](const Step* step) {
    return step->subject == nullptr || step->subject->id != takers[0]->subject->id;
  };
  if (statement == nullptr || scaler.empty() || takers[0]->subject == nullptr || std::ranges::any_of(takers, is_other))
    return nullptr;
  return training_fix(call.site,
                      {line_after(call.site.module->source(), *statement, fmt::format("{}.update()", scaler))},
                      scaler_trial(kScaledBackward, "scaler.step(optimizer)"));
}

}  // namespace

std::shared_ptr<Fix> training_fix(Site site, std::vector<Edit> edits, Trial trial) {
  const Rewrite rewrite{.before = std::move(trial.before),
                        .after = std::move(trial.after),
                        .reference = std::move(trial.reference),
                        .training = site.node->span};
  return std::make_shared<Fix>(Fix{.rewrites = {rewrite}, .edits = std::move(edits)});
}

std::shared_ptr<Fix> scaler_fix(const ScalerFault& fault, Steps steps) {
  switch (fault.misstep) {
    case Misstep::ClipsScaled: return unscale_first(*fault.culprit, steps);
    case Misstep::StepsScaled: return step_by_scaler(fault, steps);
    case Misstep::NeverScaled: return scale_loss(fault);
    case Misstep::StepsTwice: return add_update(*fault.culprit, steps);
    case Misstep::UnscalesTwice:
      return fault.cause->kind == StepKind::ScalerStep && fault.culprit < fault.cause
                 ? add_update(*fault.culprit, steps)
                 : nullptr;
    default: return nullptr;
  }
}

}  // namespace castlint
