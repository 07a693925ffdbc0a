#include "driver/settings_file.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include "analyzer/source/encoding.h"
#include "base/error.h"
#include "base/file_io.h"
#include "base/text.h"

namespace castlint {
namespace {

// Each returns what the value should have been, or nothing when it is fine.
std::string read_value(const toml::node& node, const OptionInfo<bool>& option, Options& options) {
  options.*option.field = node.value_exact<bool>();
  return node.is_boolean() ? "" : "true or false";
}

std::string read_value(const toml::node& node, const OptionInfo<std::string>& option, Options& options) {
  const std::optional<std::string>& text = options.*option.field = node.value_exact<std::string>();
  const std::vector<std::string_view> choices = words(option.choices);
  if (choices.empty()) return text ? "" : "a string in quotes";
  return text && std::find(choices.begin(), choices.end(), *text) != choices.end()
             ? ""
             : "one of " + replace_all(option.choices, " ", ", ");
}

std::string read_value(const toml::node& node, const OptionInfo<Words>& option, Options& options) {
  if (option.field == &Options::per_file_ignores) {
    constexpr const char* kWanted = "a table of globs, each with a list of rules";
    if (!node.is_table()) return kWanted;
    Words& list = options.per_file_ignores.emplace();
    for (const auto& [glob, rules] : *node.as_table()) {
      if (!rules.is_array()) return kWanted;
      for (const toml::node& rule : *rules.as_array())
        list.push_back(fmt::format("{}:{}", glob.str(), rule.value_or("")));
    }
    return "";
  }
  const toml::array* array = node.as_array();
  if (array == nullptr || (!array->empty() && !array->is_homogeneous<std::string>())) return "a list of strings";
  Words& list = (options.*option.field).emplace();
  for (const toml::node& item : *array) list.push_back(item.as_string()->get());
  return "";
}

Options read_table(const toml::table& table) {
  Options options;
  for (const auto& entry : table) {
    const std::string_view key = entry.first.str();
    const auto line = entry.first.source().begin.line;
    std::vector<std::string_view> names;
    for_each_option([&](const auto& option) {
      names.emplace_back(option.name);
      const std::string wanted = key == option.name ? read_value(entry.second, option, options) : "";
      if (!wanted.empty()) throw Error(fmt::format("line {}: `{}` must be {}", line, key, wanted));
    });
    if (std::find(names.begin(), names.end(), key) != names.end()) continue;
    const std::string_view near = closest(key, names);
    throw Error(fmt::format("line {}: unknown setting `{}`{}", line, key,
                            near.empty() ? "" : fmt::format("; did you mean `{}`?", near)));
  }
  return options;
}

}  // namespace

std::optional<Options> read_settings_file(const std::string& path) {
  const bool shared = path.ends_with("/pyproject.toml");
  try {
    const std::string bytes = read_file(path);
    const std::string text = replace_all(replace_all(decode(bytes, guess_encoding(bytes)), "\r\n", "\n"), "\r", "\n");
    if (shared && !contains(text, "castlint")) return std::nullopt;
    const toml::table whole = toml::parse(text);
    const toml::table* table = whole["tool"]["castlint"].as_table();
    if (table == nullptr && shared) return std::nullopt;
    return read_table(table != nullptr ? *table : whole);
  } catch (const toml::parse_error& error) {
    throw Error(fmt::format("{}: line {}: {}", path, error.source().begin.line, error.description()));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", path, error.what()));
  }
}

}  // namespace castlint
