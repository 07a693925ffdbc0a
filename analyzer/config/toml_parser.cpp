#include "analyzer/config/toml_parser.h"

#include <fmt/core.h>

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace castlint {
namespace {

ConfigNode from_toml(const toml::node& node, const SourceFile& source) {
  using enum ConfigNode::Type;
  if (const auto* text = node.as_string()) return {.type = String, .text = text->get()};
  if (const auto* number = node.as_integer()) return {.type = Number, .text = std::to_string(number->get())};
  if (const auto* truth = node.as_boolean()) return {.type = Bool, .truth = truth->get()};
  ConfigNode made;
  if (const toml::array* array = node.as_array()) {
    made.type = List;
    for (const toml::node& item : *array) made.children.push_back(from_toml(item, source));
  } else if (const toml::table* table = node.as_table()) {
    made.type = Map;
    for (const auto& [key, value] : *table) {
      ConfigNode& child = made.children.emplace_back(from_toml(value, source));
      child.key = key.str();
      child.key_at = {&source, source.line(std::clamp(key.source().begin.line, 1U, source.row_count()))};
    }
  }
  return made;
}

}  // namespace

ConfigNode parse_toml(const SourceFile& source) {
  try {
    return from_toml(toml::parse(replace_all(replace_all(source.text(), "\r\n", "\n"), "\r", "\n")), source);
  } catch (const toml::parse_error& error) {
    throw Error(fmt::format("line {}: {}", error.source().begin.line, error.description()));
  }
}

std::optional<int> positive_number(const ConfigNode& node) {
  int number = 0;
  const char* end = node.text.data() + node.text.size();
  return std::from_chars(node.text.data(), end, number).ptr == end && number > 0 ? std::optional(number) : std::nullopt;
}

}  // namespace castlint
