#include "driver/adoption/changed_lines.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"
#include "base/line_diff.h"
#include "base/process.h"
#include "base/text.h"

namespace castlint {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> git(const std::string& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"git", "-c", "core.quotePath=false"});
  try {
    return Process(arguments, own_environment(), folder).finish();
  } catch (const Error& error) {
    throw Error(fmt::format("--changed-since needs git: {}", error.what()));
  }
}

// git writes an odd name as a C string, and puts a tab after one that holds a space.
std::string unquoted(std::string_view name) {
  if (name.ends_with('\t')) name.remove_suffix(1);
  if (!name.starts_with('"')) return std::string(name);
  std::string text;
  for (size_t at = 1; at + 1 < name.size(); ++at) {
    if (name[at] != '\\') {
      text += name[at];
    } else if (is_digit(name[++at])) {
      text += static_cast<char>(std::strtol(std::string(name.substr(at, 3)).c_str(), nullptr, 8));
      at += 2;
    } else {
      const size_t letter = std::string_view("abtnvfr").find(name[at]);
      text += letter == std::string_view::npos ? name[at] : static_cast<char>('\a' + letter);
    }
  }
  return text;
}

}  // namespace

ChangedLines::ChangedLines(const std::string& folder, const std::string& revision) {
  const std::optional<std::string> found = git(folder, {"rev-parse", "--show-toplevel"});
  if (!found) throw Error(fmt::format("--changed-since needs a git repository, and {} is in none", folder));
  const std::string top = found->substr(0, found->size() - 1);
  const std::optional<std::string> commit =
      git(top, {"rev-parse", "--verify", "--end-of-options", revision + "^{commit}"});
  if (!commit) throw Error(fmt::format("git knows no revision `{}`; a shallow clone may have to fetch it", revision));
  // A shallow clone may hold both ends without the point where they parted.
  const std::string base(trim(git(top, {"merge-base", std::string(trim(*commit)), "HEAD"}).value_or(*commit)));
  const std::optional<std::string> diff =
      git(top, {"diff", "-U0", "--inter-hunk-context=0", "-M", "--no-color", "--no-ext-diff", "--no-textconv",
                "--no-prefix", "--submodule=short", base, "--"});
  const std::optional<std::string> others = git(top, {"ls-files", "--others", "--exclude-standard", "-z"});
  if (!diff || !others) throw Error(fmt::format("git could not compare the working tree with `{}`", revision));
  read_diff(*diff, top);
  for (const std::string_view name : split(*others, '\0')) untracked_.insert(fs::path(top) / name);
}

void ChangedLines::read_diff(std::string_view diff, const std::string& top) {
  std::set<uint32_t>* rows = nullptr;
  uint32_t row = 0;  // 0 in a file's header
  for (const std::string_view line : split(diff, '\n')) {
    if (line.starts_with("diff ")) {
      row = 0;
    } else if (line.starts_with("@@ ")) {
      row = std::max(1L, std::strtol(&line[line.find('+')], nullptr, 10));
    } else if (row == 0 && line.starts_with("+++ ")) {
      rows = &rows_[fs::path(top) / unquoted(line.substr(4))];
    } else if (rows != nullptr && line.starts_with('+')) {
      rows->insert(row++);
    }
  }
}

bool ChangedLines::touches(const Location& location) const {
  const SourceFile& file = *location.file;
  std::error_code missing;
  const std::string path = fs::canonical(file.path(), missing);
  if (missing || untracked_.contains(path)) return true;
  const uint32_t first = file.stored_row(location.span.begin);
  const uint32_t last = file.stored_row(location.span.end);
  const auto changed = rows_.find(path);
  // After a fix, or on standard input, the text is not the one that git saw.
  const std::string on_disk = read_file(path);
  const std::string now = file.bytes();
  uint32_t row_on_disk = 0;
  uint32_t row = 0;
  for (const DiffLine& line : align_lines(on_disk, now)) {
    row_on_disk += line.mark != '+' ? 1 : 0;
    if (line.mark == '-' || ++row < first) continue;
    if (row > last) break;
    if (line.mark == '+' || (changed != rows_.end() && changed->second.contains(row_on_disk))) return true;
  }
  return false;
}

bool ChangedLines::touches(const Finding& finding) const {
  return touches(finding.location) ||
         std::ranges::any_of(finding.related, [&](const Note& note) { return touches(note.location); });
}

}  // namespace castlint
