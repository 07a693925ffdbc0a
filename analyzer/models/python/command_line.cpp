// The options of argparse.
#include "analyzer/models/training/training.h"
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
  return arguments.positional() > 0 ? replace_all(arguments[0].value->text.substr(1), "-", "_") : "";
}

// What an option holds when the user leaves it out; null when that is not known or not allowed.
ValueRef default_of(Interpreter& ev, Arguments arguments) {
  const auto is_flag = [](const Argument& name) { return name.positional() && name.value->text.starts_with('-'); };
  if (std::ranges::none_of(arguments, is_flag) || arguments.named("required") != nullptr || arguments.spread())
    return nullptr;
  ValueRef given = arguments.value("default");
  ValueRef action = arguments.value("action");
  ValueRef type = arguments.value("type");
  if (given == nullptr && action != nullptr)
    return one_of(action->text, {"store_true", "store_false"}) ? ev.values().boolean(action->text == "store_false")
                                                               : nullptr;
  if (given == nullptr) return ev.values().none();
  // A string is converted as if it had been typed.
  return given->find(Kind::Str) == nullptr || type == nullptr || type->is_external("builtins.str") ? given : nullptr;
}

// Only what names a device or a backend is worth a union, for the scenario in which the user may set anything.
ValueRef possible_values(Interpreter& ev, Arguments arguments) {
  ValueRef usual = default_of(ev, arguments);
  ev.machine().has_settings = true;
  if (ValueRef given = ev.scenario().defaults ? launched_option(ev, arguments) : nullptr) return given;
  if (ev.scenario().defaults) return usual != nullptr ? ev.setting(usual) : ev.values().unknown();
  ValueRef listed = arguments.value("choices");
  const std::span<const ValueRef> choices =
      listed != nullptr ? ev.items(listed).value_or(std::span<const ValueRef>()) : std::span<const ValueRef>();
  const bool matters = (usual != nullptr && usual->find(names_hardware) != nullptr) ||
                       std::ranges::any_of(choices, [](ValueRef choice) { return names_hardware(*choice); });
  if (!matters || arguments.named("nargs") != nullptr || arguments.named("action") != nullptr) return nullptr;
  return ev.setting(usual != nullptr && !usual->is(Kind::None) ? usual : ev.values().unknown(), choices);
}

}  // namespace

ValueRef parser_method(Interpreter& ev, const Call& call, std::string_view name) {
  Values& values = ev.values();
  Store& store = ev.store();
  ValueRef declared = store.read(ev.process(), kOptions);
  if (name == "add_argument") {
    ValueRef possible = possible_values(ev, call.arguments);
    if (possible == nullptr) return nullptr;
    if (declared == nullptr) store.write(store.field(ev.process(), kOptions), declared = values.unknown());
    // Two options with one destination, as subcommands have, leave it open.
    const Cell cell = store.field(declared->id, values.arena().keep(destination(call.arguments)));
    store.initialise(cell, store.raw(cell) != nullptr ? values.unknown() : possible);
    return values.unknown();
  }
  if (declared == nullptr) return nullptr;
  if (name == "set_defaults") {
    for (const Argument& given : call.arguments)
      store.initialise(store.field(declared->id, given.keyword), values.unknown());
    if (call.arguments.spread()) store.write(store.find(ev.process(), kOptions), values.unknown());
    return values.none();
  }
  ValueRef parsed = values.make({.text = kParsedArguments});
  // Arguments that the program itself supplies may set anything.
  for (const Store::Field& option :
       call.arguments.empty() || !ev.scenario().defaults ? store.fields(declared->id) : std::vector<Store::Field>())
    store.field(parsed->id, option.name, store.raw(option.cell));
  return name == "parse_args" ? parsed : values.tuple({parsed, values.unknown()});
}

}  // namespace castlint::models
