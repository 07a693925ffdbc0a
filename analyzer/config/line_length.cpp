#include "analyzer/config/line_length.h"

#include <filesystem>

#include "analyzer/config/toml_parser.h"
#include "base/error.h"

namespace castlint {
namespace {

constexpr int kMaxExtends = 16;  // they may form a cycle

// Empty for a file that is missing or broken: that is for Ruff and Black to report.
ConfigNode style_file(const std::filesystem::path& path) {
  try {
    std::error_code ignored;
    return std::filesystem::exists(path, ignored) ? parse_toml(*SourceFile::load_data(path)) : ConfigNode();
  } catch (const Error&) {
    return {};
  }
}

std::optional<int> ruff_length(const std::filesystem::path& path, const ConfigNode& file, int depth = 0) {
  const ConfigNode& ruff = path.filename() == "pyproject.toml" ? file["tool"]["ruff"] : file;
  if (const std::optional<int> own = positive_number(ruff["line-length"])) return own;
  if (ruff["extend"].text.empty() || depth == kMaxExtends) return std::nullopt;
  const std::filesystem::path base = path.parent_path() / ruff["extend"].text;
  return ruff_length(base, style_file(base), depth + 1);
}

}  // namespace

std::optional<int> read_line_length(const std::string& folder) {
  const std::string shared = folder + "/pyproject.toml";
  const ConfigNode pyproject = style_file(shared);
  std::optional<int> ruff = ruff_length(shared, pyproject);
  // Each hides the one before it.
  for (const char* name : {"/ruff.toml", "/.ruff.toml"}) {
    if (const ConfigNode file = style_file(folder + name); file.type == ConfigNode::Type::Map)
      ruff = ruff_length(folder + name, file);
  }
  const ConfigNode& table = pyproject["tool"]["black"];
  const std::optional<int> black = positive_number(table[table.find("line-length") ? "line-length" : "line_length"]);
  return ruff && black ? std::min(ruff, black) : ruff ? ruff : black;
}

}  // namespace castlint
