#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "rules/registry.h"

namespace castlint {
namespace {

using Json = nlohmann::ordered_json;

Json selectors() {
  std::set<std::string_view> all{"ALL"};
  for (const Rule* rule : all_rules()) {
    all.insert(rule->name);
    for (size_t size = 2; size <= rule->code.size(); ++size) all.insert(rule->code.substr(0, size));
    for (const std::string_view alias : words(rule->aliases))
      all.insert({alias, alias.substr(0, 3), alias.substr(0, 4), alias.substr(0, 5)});
  }
  return {{"enum", all}};
}

Json type_of(const OptionInfo<bool>& /*option*/) { return {{"type", "boolean"}}; }
Json type_of(const OptionInfo<int>& /*option*/) { return {{"type", "integer"}, {"minimum", 1}}; }

Json type_of(const OptionInfo<std::string>& option) {
  return *option.choices == '\0' ? Json{{"type", "string"}} : Json{{"enum", words(option.choices)}};
}

Json type_of(const OptionInfo<Words>& option) {
  const Json selector{{"$ref", "#/definitions/selector"}};
  const auto list_of = [](const Json& item) { return Json{{"type", "array"}, {"items", item}}; };
  const std::string_view name = option.name;
  if (name == "severity")
    return {
        {"type", "object"}, {"propertyNames", selector}, {"additionalProperties", {{"enum", words("error warning")}}}};
  if (name == "per-file-ignores") return {{"type", "object"}, {"additionalProperties", list_of(selector)}};
  if (name == "assume-half") return list_of({{"enum", words("fp16 bf16")}});
  return list_of(name.ends_with("exclude") ? Json{{"type", "string"}} : selector);
}

}  // namespace

int schema_command(Console& console) {
  Json properties;
  const auto add = [&](const auto& option) {
    (properties[option.name] = type_of(option))["description"] = option.help;
  };
  for_each_option(add);
  add(kExtend);
  const Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"},
                    {"title", "castlint settings"},
                    {"type", "object"},
                    {"additionalProperties", false},
                    {"properties", properties},
                    {"definitions", {{"selector", selectors()}}}};
  console.print(schema.dump(2) + "\n");
  return 0;
}

}  // namespace castlint
