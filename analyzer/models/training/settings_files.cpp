// What a program is told from outside: by the files that it loads, and by the scripts that launch it.

#include "analyzer/models/training/training.h"
#include "base/text.h"

namespace castlint::models {
namespace {

// Longer maps and lists are data.
constexpr size_t kMostSettings = 512;

ValueRef value_of_setting(Interpreter& ev, const ConfigNode& node, const Origin* here);

ValueRef dict_of_settings(Interpreter& ev, const ConfigNode& map, const Origin* here) {
  std::vector<ValueRef> entries;
  for (const ConfigNode& entry : map.children) {
    // In YAML such a key is a number.
    if (entry.key.empty() || is_digit(entry.key[0])) return ev.values().unknown();
    if (map.find(entry.key) != &entry) continue;
    entries.push_back(ev.values().string(entry.key));
    entries.push_back(value_of_setting(ev, entry, here));
  }
  const Value held{.kind = Kind::Entries, .known = true, .items = ev.values().arena().copy(entries)};
  return ev.container(Kind::Dict, ev.values().make(held), here);
}

ValueRef value_of_setting(Interpreter& ev, const ConfigNode& node, const Origin* here) {
  Values& values = ev.values();
  if (!node.complete || node.children.size() > kMostSettings) return values.unknown();
  switch (node.type) {
    case ConfigNode::Type::Null: return ev.setting(values.none());
    case ConfigNode::Type::Bool: return ev.setting(values.boolean(node.truth));
    case ConfigNode::Type::String: return ev.setting(values.string(node.text, here));
    case ConfigNode::Type::Number: {
      // Loaders differ on the other spellings, such as `1e-4` and `010`.
      const bool decimal = node.text.size() < 10 && std::ranges::all_of(node.text, is_digit) &&
                           (node.text == "0" || !node.text.starts_with('0'));
      return decimal ? ev.setting(values.integer(std::stoi(node.text))) : values.unknown();
    }
    case ConfigNode::Type::Map: return dict_of_settings(ev, node, here);
    case ConfigNode::Type::List: {
      std::vector<ValueRef> items;
      for (const ConfigNode& item : node.children) items.push_back(value_of_setting(ev, item, here));
      return ev.container(Kind::List, values.tuple(items), here);
    }
    default: return values.unknown();
  }
}

}  // namespace

ValueRef settings_file(Interpreter& ev, ValueRef name, const Origin* here) {
  if (name == nullptr || !name->is_constant(Kind::Str)) return nullptr;
  const ConfigFile* file = ev.world().configs.settings(name->text, here->site.module->source());
  if (file == nullptr || file->root.type != ConfigNode::Type::Map) return nullptr;
  ev.machine().has_settings = true;
  return ev.scenario().defaults ? value_of_setting(ev, file->root, here) : nullptr;
}

ValueRef load_settings(Interpreter& ev, const Call& call) {
  ValueRef stream = call.arguments.value(0);
  const bool opened = stream != nullptr && stream->is(Kind::Instance) && stream->text == "builtins.open" &&
                      stream->origin != nullptr && stream->origin->event != nullptr;
  if (!opened || call.arguments.size() > (call.callee->text == "yaml.load" ? 2 : 1)) return nullptr;
  return settings_file(ev, stream->origin->event->arguments.value(0, "file"),
                       ev.values().origin(call.site(), &call.event));
}

const Launch* own_launch(Interpreter& ev) {
  const Launch* chosen = nullptr;
  // Each is a way in which the script is run, and most can go wrong in float16.
  const auto risk = [](const Launch& launch) { return launch.mode == "fp16" ? 2 : launch.mode.empty() ? 0 : 1; };
  for (const Launch& launch : ev.world().configs.launches()) {
    if (launch.script == ev.world().module.path() && (chosen == nullptr || risk(launch) > risk(*chosen)))
      chosen = &launch;
  }
  return chosen;
}

ValueRef launched_option(Interpreter& ev, Arguments declaration) {
  Values& values = ev.values();
  const Launch* launch = own_launch(ev);
  const ShellOption* given = nullptr;
  bool exact = false;
  for (const ShellOption& option : launch != nullptr ? std::span(launch->options) : std::span<const ShellOption>()) {
    for (size_t at = 0; at < declaration.positional(); ++at) {
      // argparse also takes the start of a name, unless that is another option.
      const std::string_view name = declaration[at].value->text;
      if (name == option.name || (!exact && name.starts_with(option.name)))
        given = &option, exact = name == option.name;
    }
  }
  if (given == nullptr) return nullptr;
  ValueRef action = declaration.value("action");
  ValueRef type = declaration.value("type");
  if (exact && action != nullptr && one_of(action->text, {"store_true", "store_false"}))
    return ev.setting(values.boolean(action->text == "store_true"));
  const bool as_written = exact && action == nullptr && declaration.named("nargs") == nullptr &&
                          !declaration.spread() && (type == nullptr || type->is_external("builtins.str")) &&
                          given->value.find_first_of("$`") == std::string::npos;
  return as_written ? ev.setting(values.string(values.arena().keep(given->value))) : values.unknown();
}

}  // namespace castlint::models
