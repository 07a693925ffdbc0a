#include "rules/config_maps.h"

#include "base/text.h"

namespace castlint {
namespace {

using K = NodeKind;
using Type = ConfigNode::Type;

// Finds where an entry is written from where its key is.
void locate(ConfigNode& entry, Site key) {
  const Node& node = *key.node;
  const Node& parent = *node.parent();
  entry.key_at = key.location();
  const Node* pair = node.is(K::Keyword) ? &node : parent.is(K::Pair) && &parent[0] == &node ? &parent : nullptr;
  if (pair == nullptr) return;
  entry.at = key.at(pair->back()).location();
  entry.editable =
      one_of(pair->back().kind, {K::True, K::False, K::String, K::Integer, K::Float}) && !pair->back().parenthesised();
  entry.in_braces = true;
  const size_t first = pair->parent()->is(K::Call) ? 1 : 0;
  if (pair != &(*pair->parent())[first]) entry.previous_end = (pair - 1)->outer.end;
}

bool is_about_precision(const Value& value, int depth = 0) {
  if (!value.is(Kind::Dict) || depth > 1) return false;
  return std::ranges::any_of(value.items, [&](ValueRef item) {
    return item->is(Kind::Str)
               ? one_of(item->text, {"fp16", "bf16", "bfloat16", "communication_data_type", "distributed_type"})
               : is_about_precision(*item, depth + 1);
  });
}

// A module's or class's constant that nothing in its file goes on to change.
bool is_never_edited(Site target) {
  const std::string_view text = target.module->source().text();
  const std::string name(target.node->text());
  return target.node->is(K::Name) && !contains(text, name + "[") && !contains(text, name + ".") &&
         !contains(text, "deepcopy(" + name);
}

}  // namespace

ConfigNode config_of(const Value& value, int depth) {
  if (value.is(Kind::None)) return {Type::Null};
  if (value.is_constant(Kind::Bool)) return {.type = Type::Bool, .truth = value.integer != 0};
  if (value.is_constant(Kind::Str)) return {.type = Type::String, .text = std::string(value.text)};
  if (value.number()) return {Type::Number};
  if (!value.is(Kind::Dict) || depth > 3) return {};
  ConfigNode map{.type = Type::Map, .complete = value.known};
  for (size_t i = 0; i + 1 < value.items.size(); i += 2) {
    const Value& key = *value.items[i];
    if (!key.is_constant(Kind::Str) || key.origin == nullptr) continue;
    ConfigNode& entry = map.children.emplace_back(config_of(*value.items[i + 1], depth + 1));
    entry.key = key.text;
    locate(entry, key.origin->site);
  }
  return map;
}

std::vector<ConfigNode> dicts_handed_on(const Event& event) {
  std::vector<ConfigNode> dicts;
  if (!event.reachable) return dicts;
  if (event.kind == EventKind::Call && !event.callee->text.starts_with("builtins.") &&
      !event.callee->text.starts_with("copy.") && !event.callee->is(Kind::Method)) {
    for (const Argument& given : event.arguments) {
      if (is_about_precision(*given.value)) dicts.push_back(config_of(*given.value));
    }
  } else if (event.general && one_of(event.kind, {EventKind::Return, EventKind::Store}) &&
             is_about_precision(*event.result)) {
    if (event.kind == EventKind::Return || is_never_edited(event.site)) dicts.push_back(config_of(*event.result));
  }
  return dicts;
}

void check_maps(const Rule& rule, const ConfigNode& root, Reporter& reporter) {
  if (rule.check_config == nullptr) return;
  reporter.speak_for(rule);
  if (root.type == Type::Map) rule.check_config(root, reporter);
  for (const ConfigNode& child : root.children) check_maps(rule, child, reporter);
}

}  // namespace castlint
