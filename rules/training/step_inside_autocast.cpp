#include <fmt/core.h>

#include "analyzer/python/references.h"
#include "base/text.h"
#include "rules/training/training_fixes.h"

namespace castlint::rules::step_inside_autocast {
namespace {

// What is sure to be so. A module is known by its id, and any other callee by its call.
struct Cache {
  using Key = std::pair<uint32_t, const Event*>;
  std::set<Key> cached;
  std::set<Key> differentiated;
  std::map<Key, const Step*> stale;  // with the step that has changed the weights

  void join(const Cache& other) {
    std::erase_if(cached, [&](const Key& key) { return !other.cached.contains(key); });
    std::erase_if(differentiated, [&](const Key& key) { return !other.differentiated.contains(key); });
    std::erase_if(stale, [&](const auto& entry) { return !other.stale.contains(entry.first); });
  }
};

bool caches(const Value& context) {
  return context.ambient != nullptr && context.ambient->autocast.on == true && context.ambient->autocast.caches == true;
}

// What the optimizer was given, as it is written; empty if it was not seen being made.
std::string_view spelling_of_weights(const Step& update) {
  const Origin* made = update.subject != nullptr ? update.subject->origin : nullptr;
  const Argument* given =
      made != nullptr && made->event != nullptr ? made->event->arguments.find(0, "params") : nullptr;
  return given != nullptr && given->node != nullptr ? made->site.at(*given->node).text() : "";
}

// Half weights need no cast, and single tensors, such as an input that is optimised, may reach no op that casts them.
bool updates_cast_weights(const Step& step) {
  if (step.weights != nullptr)
    return step.weights->find([](const Value& one) { return is_half(one.facts.dtype); }) == nullptr;
  return spelling_of_weights(step).empty() || contains(spelling_of_weights(step), "param");
}

// Weights that are picked from a model may reach a cast only through tensors made from them, which are never cached.
bool updates_picked_weights(const Step& step) {
  const std::string_view spelling = spelling_of_weights(step);
  if (step.weights != nullptr || spelling.empty()) return false;
  const Site made = step.subject->origin->site;
  return !contains(spelling, "parameters") &&
         std::ranges::none_of(bindings_visible_at(*made.module, *made.node, spelling), [&](const Node* binding) {
           return contains(made.at(*binding->parent()).text(), "parameters(");
         });
}

std::shared_ptr<Fix> switch_cache_off(const Step& block, const Value& context) {
  const Event* call = context.origin != nullptr ? context.origin->event : nullptr;
  const Site site = block.call->site;
  if (call == nullptr || call->site.node != site.node || call->arguments.spread() || call->arguments.positional() > 2 ||
      !call->callee->is(Kind::External) || call->arguments.named("cache_enabled") != nullptr)
    return nullptr;
  const uint32_t at = site.node->size > 1 ? site.node->back().outer.end : site.node->span.end - 1;
  constexpr std::string_view kStep = "optimizer.zero_grad()\n        forward().backward()\n        optimizer.step()\n";
  const auto inside = [&](std::string_view more) {
    return fmt::format("with autocast({}):\n    for _ in range(steps):\n        {}", more, kStep);
  };
  return training_fix(site, {{{at, at}, site.node->size > 1 ? ", cache_enabled=False" : "cache_enabled=False"}},
                      {inside(""), inside("cache_enabled=False"),
                       fmt::format("for _ in range(steps):\n    with autocast():\n        {}", kStep)});
}

void report(const Step& block, const Value& casting, const Step& update, const Step& forward, Context& context) {
  const bool picked = updates_picked_weights(update);
  Report& made = context.report(
      block.call->site,
      fmt::format("the weights are updated and used again inside this block, so autocast's cached casts hide {}",
                  picked ? "the updates of those that it casts" : "every update"));
  made.note(update.call->site, "they are updated here")
      .note(forward.call->site, "and this uses the old casts")
      .help("keep only the forward pass and the loss inside the block, or pass `cache_enabled=False`")
      .fix(switch_cache_off(block, casting));
  // Compiled code casts the weights anew in each call.
  if (picked || block.call->site.module->mentions("compile")) made.as_warning();
}

// The cache lasts until the outermost block ends, even a disabled one.
void check_block(const Step& block, const Players& players, Context& context) {
  const Steps steps(&block, 1);
  std::vector<const Step*> wanted;
  bool all_cache = true;  // else a call that is not known to be of a module says nothing
  walk(block.body, [&](const Step& step) {
    if (step.kind == StepKind::Backward || players.updates_weights(step)) wanted.push_back(&step);
    all_cache = all_cache && (step.kind != StepKind::Block || witness(step.subject, caches) != nullptr);
  });
  for (const Path& path : paths_to(wanted, steps, context)) {
    Replay<Cache> replay(path);
    replay.play(steps, [&](const Step& step, Cache& cache, bool sure) {
      if (step.kind == StepKind::ClearCache || (step.kind == StepKind::Escape && step.subject == nullptr)) cache = {};
      if (step.kind == StepKind::Backward) cache.differentiated = cache.cached;
      if (players.updates_weights(step) && updates_cast_weights(step)) {
        ValueRef trained = step.weights != nullptr ? step.weights->options()[0]->inner : nullptr;
        for (const Cache::Key& key : cache.differentiated) {
          cache.stale.try_emplace(key, &step);
          if (trained != nullptr && key.first == trained->id) cache.stale.try_emplace({key.first, nullptr}, &step);
        }
      }
      if (step.kind != StepKind::Forward || (step.subject == nullptr && !all_cache)) return;
      const Value& inner = *replay.blocks().back()->subject;
      ValueRef casting = witness(&inner, caches);
      const size_t option = std::ranges::find(inner.options(), casting) - inner.options().begin();
      if (casting == nullptr || replay.holds(inner.guard(option).literals()) == Happens::No) return;
      const Cache::Key key{step.subject != nullptr ? step.subject->id : 0, step.call};
      for (const Cache::Key& known : {key, {key.first, nullptr}}) {
        if (sure && cache.stale.contains(known) && !step.call->ambient.expects_error)
          return report(block, *casting, *cache.stale.at(known), step, context), void(cache = {});
      }
      if (step.call->ambient.grad != false) cache.cached.insert(key);
    });
  }
}

void check_blocks(Steps steps, const Players& players, Context& context) {
  for (const Step& step : steps) {
    if (step.kind != StepKind::Block) check_blocks(step.body, players, context);
    if (step.kind == StepKind::Block && has_step(step.body, StepKind::Backward)) check_block(step, players, context);
  }
}

void check(const Event& /*end*/, Context& context) {
  for_each_run(context, [&](Steps steps) { check_blocks(steps, Players(steps), context); });
}

}  // namespace

extern const Rule kRule{
    .code = "CL414",
    .name = "step-inside-autocast",
    .severity = Severity::Error,
    .fixes = Fixes::Unsafe,
    .events = on({EventKind::Training}),
    .check = check,
    .summary = "Weights that are updated and used again inside one autocast block.",
    .explanation =
        R"(Autocast casts each float32 weight once, and keeps the cast until the outermost block ends, even if that one is
disabled. With the training loop inside a block, every forward pass sees the first weights: the loss stays where it
began, and nothing raises. It is a warning in a file that compiles code, since a compiled model casts anew, and for
weights that are picked from a model that is not seen, since those may never be cast themselves.)",
    .bad = R"(import torch


def train(model, batches, optimizer):
    with torch.autocast("cuda", dtype=torch.bfloat16):
        for batch in batches:
            optimizer.zero_grad()
            model(batch).backward()
            optimizer.step()
)",
    .good = R"(import torch


def train(model, batches, optimizer):
    for batch in batches:
        optimizer.zero_grad()
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = model(batch)
        loss.backward()
        optimizer.step()
)",
};

}  // namespace castlint::rules::step_inside_autocast
