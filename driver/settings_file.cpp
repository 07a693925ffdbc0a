#include "driver/settings_file.h"

#include <fmt/core.h>

#include "analyzer/config/toml_parser.h"
#include "base/error.h"
#include "base/text.h"

namespace castlint {
namespace {

// Each returns what the value should have been, or nothing when it is fine.
std::string read_value(const ConfigNode& node, const OptionInfo<bool>& option, Options& options) {
  options.*option.field = node.truth;
  return node.type == ConfigNode::Type::Bool ? "" : "true or false";
}

std::string read_value(const ConfigNode& node, const OptionInfo<int>& option, Options& options) {
  options.*option.field = positive_number(node);
  return node.type == ConfigNode::Type::Number && options.*option.field ? "" : "a whole number above 0";
}

std::string read_value(const ConfigNode& node, const OptionInfo<std::string>& option, Options& options) {
  options.*option.field = node.text;
  const std::vector<std::string_view> choices = words(option.choices);
  if (choices.empty()) return node.type == ConfigNode::Type::String ? "" : "a string in quotes";
  return std::ranges::count(choices, node.text) > 0 ? "" : "one of " + replace_all(option.choices, " ", ", ");
}

// Returns false unless `node` is a list of strings.
bool append_strings(const ConfigNode& node, const std::string& prefix, Words& list) {
  for (const ConfigNode& item : node.children) {
    if (item.type != ConfigNode::Type::String) return false;
    list.push_back(prefix + item.text);
  }
  return node.type == ConfigNode::Type::List;
}

std::string read_value(const ConfigNode& node, const OptionInfo<Words>& option, Options& options) {
  Words& list = (options.*option.field).emplace();
  if (option.field == &Options::severity) {
    for (const ConfigNode& level : node.children) list.push_back(level.key + ":" + level.text);
    return node.type == ConfigNode::Type::Map ? "" : "a table of rules, each with \"error\" or \"warning\"";
  }
  if (option.field != &Options::per_file_ignores) return append_strings(node, "", list) ? "" : "a list of strings";
  const auto append = [&](const ConfigNode& rules) { return append_strings(rules, rules.key + ":", list); };
  return node.type == ConfigNode::Type::Map && std::ranges::all_of(node.children, append)
             ? ""
             : "a table of globs, each with a list of rules";
}

Options read_table(const ConfigNode& table) {
  Options options;
  for (const ConfigNode& entry : table.children) {
    const std::string_view key = entry.key;
    const uint32_t line = entry.key_at.file->position(entry.key_at.span.begin).row;
    std::vector<std::string_view> names;
    const auto read = [&](const auto& option) {
      names.emplace_back(option.name);
      const std::string wanted = key == option.name ? read_value(entry, option, options) : "";
      if (!wanted.empty()) throw Error(fmt::format("line {}: `{}` must be {}", line, key, wanted));
    };
    for_each_option(read);
    read(kExtend);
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
    const std::shared_ptr<const SourceFile> source = SourceFile::load_data(path);
    if (shared && !contains(source->text(), "castlint")) return std::nullopt;
    const ConfigNode whole = parse_toml(*source);
    const ConfigNode& table = whole["tool"]["castlint"];
    if (table.type == ConfigNode::Type::Map) return read_table(table);
    return shared ? std::nullopt : std::optional(read_table(whole));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", path, error.what()));
  }
}

}  // namespace castlint
