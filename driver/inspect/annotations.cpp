#include "driver/inspect/annotations.h"

#include <fmt/core.h>

#include "analyzer/evaluator/analyze.h"
#include "base/text.h"
#include "driver/inspect/describe.h"
#include "rules/promotion/history.h"

namespace castlint {
namespace {

// One fact about one value, over all of its visits.
class Claim {
 public:
  enum Source : uint8_t { EveryCaller, Callers, StandIns };

  std::string value() const {
    const auto* found = std::ranges::find_if(by_source_, [](const auto& one) { return one && !one->empty(); });
    return found != by_source_.end() ? **found : "";
  }
  void add(const std::string& seen, Source source) {
    std::optional<std::string>& known = by_source_[source];
    known = !known || *known == seen ? seen : "";
  }

 private:
  std::array<std::optional<std::string>, 3> by_source_;
};

std::string as_stand_in(const Origin* origin) {
  const Node& node = *origin->site.node;
  return node.is(NodeKind::Parameter) ? fmt::format("as `{}`", node.text()) : "as the weights";
}

class Annotator : public Observer {
 public:
  explicit Annotator(const Module& module) : module_(module) {}

  void observe(const Trace& trace) override {
    for (const Event* event : trace.events) {
      if (event->site.module != &module_) continue;
      const auto guessed = [](const Argument& operand) { return operand.value->facts.guessed(); };
      const bool refused = event->refusal == Refusal::MixedDtypes || event->refusal == Refusal::Dtype;
      if (refused && event->certain() && event->reachable && !trace.scenario.stand_ins &&
          std::ranges::none_of(event->operands, guessed))
        refused_rows_.insert(module_.source().position(event->node().span.begin).row);
      if (event->kind == EventKind::Return ||
          (event->kind == EventKind::Store && !event->node().is(NodeKind::Subscript)))
        add(*event, trace.scenario.stand_ins);
    }
  }

  Annotations take() {
    Annotations all{{}, std::move(refused_rows_)};
    for (const auto& [span, claims] : values_) {
      const Annotation one{span, claims.kind, claims.dtype.value(), claims.device.value()};
      if (one.kind == "assignment" || !one.text().empty()) all.values.push_back(one);
    }
    return all;
  }

 private:
  struct Claims {
    std::string_view kind;
    Claim dtype;
    Claim device;
  };

  void add(const Event& event, bool on_stand_ins) {
    const Node& node = event.node();
    const bool returns = event.kind == EventKind::Return;
    Claims& claims = values_[node.span];
    if (claims.kind.empty() || !event.operands.empty())
      claims.kind = returns                                  ? "return"
                    : node.parent()->is(NodeKind::Parameter) ? "parameter"
                    : event.operands.empty()                 ? "assignment"
                                                             : "weights";
    const Claim::Source source = on_stand_ins             ? Claim::StandIns
                                 : event.stack == nullptr ? Claim::EveryCaller
                                                          : Claim::Callers;
    const auto add_options = [&](ValueRef value) {
      for (ValueRef option : event.reachable ? value->options() : std::span<const ValueRef>()) {
        if (on_stand_ins && one_of(option->kind, {Kind::None, Kind::Unknown})) continue;
        claims.dtype.add(on_stand_ins ? stand_in_dtype(*option) : known_dtype(*option), source);
        claims.device.add(on_stand_ins ? stand_in_device(*option) : known_device(*option), source);
      }
    };
    if (event.operands.empty()) add_options(event.result);
    // A module counts its batches in integers.
    for (const Argument& weight : event.operands) {
      if (weight.value->facts.role == Role::Parameter) add_options(weight.value);
    }
  }

  static std::string stand_in_dtype(const Value& value) {
    return value.is(Kind::Tensor) && is_half(value.facts.dtype) && !value.facts.guessed() && is_assumed_half(value)
               ? as_stand_in(creation_of(value))
               : "";
  }

  static std::string stand_in_device(const Value& value) {
    const Facts& facts = value.facts;
    return value.is(Kind::Tensor) && facts.device_certainty == Certainty::StandIn && facts.device_origin != nullptr
               ? as_stand_in(facts.device_origin)
               : "";
  }

  const Module& module_;
  std::map<Span, Claims> values_;
  std::set<uint32_t> refused_rows_;
};

}  // namespace

std::string Annotation::text() const {
  if (dtype.starts_with("as ") && dtype == device) return dtype;
  if (device.empty()) return dtype.starts_with("as ") ? "dtype " + dtype : dtype;
  if (device.starts_with("as "))
    return fmt::format("{}{}{}device {}", dtype.starts_with("as ") ? "dtype " : "", dtype, dtype.empty() ? "" : ", ",
                       device);
  return fmt::format("{}{} on {}", dtype.starts_with("as ") ? "dtype " : "", dtype.empty() ? "?" : dtype, device);
}

Annotations annotate(const Workspace& workspace, const Module& module, std::span<const Module* const> roots, int gpus) {
  Annotator annotator(module);
  const Scenario machine{.gpus = gpus, .largest = true};
  for (const Module* root : roots) inspect(workspace, *root, annotator, machine);
  inspect(workspace, module, annotator,
          Scenario{.stand_ins = true, .half = Dtype::BFloat16, .gpus = gpus, .largest = true});
  return annotator.take();
}

}  // namespace castlint
