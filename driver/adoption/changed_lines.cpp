#include "driver/adoption/changed_lines.h"

#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "analyzer/source/language.h"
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

ChangedLines::ChangedLines(const std::string& folder, const std::string& revision) : folder_(folder) {
  const std::optional<std::string> found = git(folder, {"rev-parse", "--show-toplevel"});
  if (!found) throw Error(fmt::format("--changed-since needs a git repository, and {} is in none", folder));
  const std::string top = found->substr(0, found->size() - 1);
  const std::optional<std::string> commit =
      git(top, {"rev-parse", "--verify", "--end-of-options", revision + "^{commit}"});
  if (!commit) throw Error(fmt::format("git knows no revision `{}`; a shallow clone may have to fetch it", revision));
  // A shallow clone may hold both ends without the point where they parted.
  base_ = trim(git(top, {"merge-base", std::string(trim(*commit)), "HEAD"}).value_or(*commit));
  const std::optional<std::string> diff =
      git(top, {"diff", "-U0", "--inter-hunk-context=0", "-M", "--no-color", "--no-ext-diff", "--no-textconv",
                "--no-prefix", "--submodule=short", base_, "--"});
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

std::vector<bool> ChangedLines::changed_rows(const SourceFile& file) const {
  std::error_code missing;
  const std::string path = fs::canonical(file.path(), missing);
  const auto changed = rows_.find(path);
  // After a fix, or on standard input, the text is not the one that git saw.
  const std::string on_disk = missing || untracked_.contains(path) ? "" : read_file(path);
  const std::string now = file.bytes();
  std::vector<bool> rows{false};
  uint32_t row_on_disk = 0;
  for (const DiffLine& line : align_lines(on_disk, now)) {
    row_on_disk += line.mark != '+' ? 1 : 0;
    if (line.mark != '-')
      rows.push_back(line.mark == '+' || (changed != rows_.end() && changed->second.contains(row_on_disk)));
  }
  return rows;
}

std::vector<Finding> ChangedLines::take_untouched(std::vector<Finding>& findings) const {
  std::map<const SourceFile*, std::vector<bool>> files;
  const auto touches = [&](const Location& place) {
    std::vector<bool>& rows = files[place.file];
    if (rows.empty()) rows = changed_rows(*place.file);
    const size_t end = std::min<size_t>(place.file->stored_row(place.span.end) + 1, rows.size());
    for (size_t row = place.file->stored_row(place.span.begin); row < end; ++row) {
      if (rows[row]) return true;
    }
    return false;
  };
  std::vector<Finding> untouched;
  for (Finding& finding : std::exchange(findings, {})) {
    const bool touched = touches(finding.location) || std::ranges::any_of(finding.related, touches, &Note::location);
    (touched ? findings : untouched).push_back(std::move(finding));
  }
  return untouched;
}

ChangedLines::Files ChangedLines::earlier_files() const {
  const std::optional<std::string> changed =
      git(folder_, {"diff", "--name-only", "--no-renames", "--relative", "-z", base_, "--"});
  const std::optional<std::string> others = git(folder_, {"ls-files", "--others", "--exclude-standard", "-z"});
  if (!changed || !others) throw Error(fmt::format("git could not list the files that changed since {}", base_));
  Files files;
  for (const std::string_view name : split(*others, '\0')) {
    if (language_of(name) != Language::Other) files[fs::path(folder_) / name] = std::nullopt;
  }
  for (const std::string_view name : split(*changed, '\0')) {
    if (language_of(name) != Language::Other)
      files[fs::path(folder_) / name] = git(folder_, {"cat-file", "blob", fmt::format("{}:./{}", base_, name)});
  }
  return files;
}

}  // namespace castlint
