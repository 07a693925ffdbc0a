// argparse, as far as its defaults and choices name devices and backends.
#include "analyzer/infer/models/models.h"
#include "analyzer/torch/backends.h"
#include "base/text.h"

namespace castlint::models {
namespace {

constexpr std::string_view kOptions = "<options>";

bool names_hardware(const Value& value) {
  return value.is_constant(Kind::Str) &&
         (device_kind(value.text) != DeviceKind::Unknown || serving_backend(value.text, DeviceKind::Cpu));
}

std::string destination(Arguments arguments) {
  if (ValueRef named = arguments.value("dest")) return std::string(named->known ? named->text : "");
  for (size_t i = 0; i < arguments.positional(); ++i) {
    const std::string_view flag = arguments[i].value->text;
    if (flag.starts_with("--")) return replace_all(flag.substr(2), "-", "_");
    if (!flag.starts_with('-')) return std::string(flag);
  }
  return {};
}

Literal offer(Evaluator& ev, ValueRef condition) {
  ev.values().note(condition, Use::Offered);
  return static_cast<Literal>(condition->id);
}

// All defaults hold together, under one condition; each other choice has one of its own.
ValueRef possible_values(Evaluator& ev, Arguments arguments) {
  Values& values = ev.values();
  ValueRef fallback = arguments.value("default");
  ValueRef listed = arguments.value("choices");
  const std::span<const ValueRef> choices =
      listed != nullptr ? ev.items(listed).value_or(std::span<const ValueRef>()) : std::span<const ValueRef>();
  ValueRef type = arguments.value("type");
  const bool text = (type == nullptr || type->is_external("builtins.str")) && arguments.named("nargs") == nullptr &&
                    arguments.named("action") == nullptr;
  const bool matters = (fallback != nullptr && fallback->find(names_hardware) != nullptr) ||
                       (std::ranges::any_of(choices, [](ValueRef choice) { return names_hardware(*choice); }));
  if (!text || !matters) return nullptr;
  const Literal defaults = offer(ev, ev.flag(0, kOptions));
  std::vector<Option> options{{fallback != nullptr && !fallback->is(Kind::None) ? fallback : values.unknown()}};
  options[0].guard.add(defaults);
  const ValueRef anything = values.unknown();
  for (ValueRef choice : choices.empty() ? std::span(&anything, 1) : choices) {
    if (fallback != nullptr && equal_constants(*choice, *fallback) == true) continue;
    // A GPU that the user asks for is there.
    const bool absent = ev.machine().gpus == 0 && device_kind(choice->text) == DeviceKind::Cuda;
    Option& option = options.emplace_back(Option{absent ? anything : choice});
    option.guard.add(-defaults);
    option.guard.add(offer(ev, values.unknown()));
  }
  return values.assume(values.unite(options));
}

}  // namespace

ValueRef parser_method(Evaluator& ev, const Call& call, std::string_view name) {
  Values& values = ev.values();
  Store& store = ev.store();
  ValueRef declared = store.read(ev.process(), kOptions);
  if (name == "add_argument") {
    ValueRef possible = possible_values(ev, call.arguments);
    if (possible == nullptr) return nullptr;
    std::vector<ValueRef> entries{values.string(values.arena().keep(destination(call.arguments))), possible};
    if (declared != nullptr && declared->is(Kind::Tuple))
      entries.insert(entries.end(), declared->items.begin(), declared->items.end());
    store.write(store.field(ev.process(), kOptions), values.tuple(entries));
    return values.unknown();
  }
  if (declared == nullptr || !declared->is_constant(Kind::Tuple)) return nullptr;
  if (name == "set_defaults") return store.write(store.find(ev.process(), kOptions), values.unknown()), values.none();
  ValueRef parsed = values.make({.text = kParsedArguments});
  for (size_t i = 0; i < declared->items.size(); i += 2)
    store.field(parsed->id, declared->items[i]->text, declared->items[i + 1]);
  return name == "parse_args" ? parsed : values.tuple({parsed, values.unknown()});
}

}  // namespace castlint::models
