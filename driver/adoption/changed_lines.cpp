#include "driver/adoption/changed_lines.h"

#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "analyzer/source/language.h"
#include "base/error.h"
#include "base/line_diff.h"
#include "base/text.h"
#include "driver/git.h"

namespace castlint {
namespace {

namespace fs = std::filesystem;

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

// git may convert line breaks, and a diff gives the last line one.
std::string comparable(std::string_view text) {
  return replace_all(text, "\r\n", "\n") + (text.empty() || text.ends_with('\n') ? "" : "\n");
}

std::string fork_point(const std::string& top, const std::string& revision) {
  const std::optional<std::string> found =
      git(top, {"rev-parse", "--verify", "--end-of-options", revision + "^{commit}"});
  if (!found) throw Error(fmt::format("git knows no revision `{}`; a shallow clone may have to fetch it", revision));
  std::string commit(trim(*found));
  if (const std::optional<std::string> base = git(top, {"merge-base", commit, "HEAD"})) return std::string(trim(*base));
  // A shallow clone still names the parents that it has cut off, as those of a pull request's merge commit.
  const std::string head = git(top, {"cat-file", "commit", "HEAD"}).value_or("");
  if (contains(head.substr(0, head.find("\n\n")), "\nparent " + commit)) return commit;
  throw Error(fmt::format(
      "git finds no merge base with `{}`; a shallow clone must fetch more, as with `fetch-depth: 0`", revision));
}

}  // namespace

ChangedLines::ChangedLines(const std::string& folder, const std::string& revision) : folder_(folder) {
  std::optional<std::string> found;
  try {
    found = git(folder, {"rev-parse", "--show-toplevel"});
  } catch (const Error& error) {
    throw Error(fmt::format("--changed-since needs git: {}", error.what()));
  }
  if (!found) throw Error(fmt::format("--changed-since needs a git repository, and {} is in none", folder));
  const std::string top = found->substr(0, found->size() - 1);
  base_ = fork_point(top, revision);
  read_repository(top, base_);
}

void ChangedLines::read_repository(const std::string& top, const std::string& base) {
  // With all of each file as context, since a clean filter may have given git another text than the disk holds.
  const std::optional<std::string> diff = git(top, {"diff", "-U100000000", "-M", "--no-color", "--no-ext-diff",
                                                    "--no-textconv", "--no-prefix", "--ignore-submodules", base, "--"});
  const auto others = files_of_repository(top, {"--others", "--exclude-standard"});
  const auto tracked = files_of_repository(top, {"--stage"});
  if (!diff || !others || !tracked) throw Error(fmt::format("git could not compare {} with {}", top, base));
  read_diff(*diff, top);
  for (const std::string& name : *others) untracked_.insert(fs::path(top) / name);
  for (const std::string& line : *tracked) {
    const std::string name = line.substr(line.find('\t') + 1);
    const fs::path submodule = fs::path(top) / name;
    if (!line.starts_with("160000 ") || !fs::exists(submodule / ".git")) continue;
    const std::string then(trim(git(top, {"rev-parse", "--verify", base + ":" + name}).value_or("")));
    if (then.empty()) untracked_.insert(submodule / "");
    if (!then.empty() && !git(submodule, {"cat-file", "-e", then}))
      throw Error(
          fmt::format("the submodule {} lacks its earlier commit {}; fetch it there", submodule.string(), then));
    if (!then.empty()) read_repository(submodule, then);
  }
}

void ChangedLines::read_diff(std::string_view diff, const std::string& top) {
  Changed* file = nullptr;
  bool in_header = true;
  for (const std::string_view line : split(diff, '\n')) {
    if (line.starts_with("diff ") || line.starts_with("@@ ")) {
      in_header = line.starts_with("diff ");
    } else if (in_header && line.starts_with("+++ ")) {
      file = &changed_[fs::path(top) / unquoted(line.substr(4))];
    } else if (!in_header && file != nullptr && !line.starts_with('-') && !line.starts_with('\\')) {
      file->text.append(line.substr(std::min<size_t>(line.size(), 1))).append("\n");
      file->added.push_back(line.starts_with('+'));
    }
  }
}

bool ChangedLines::is_untracked(const fs::path& path) const {
  // git names a repository of its own only by its folder.
  for (fs::path folder = path.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (untracked_.contains(folder / "")) return true;
  }
  return untracked_.contains(path);
}

std::vector<bool> ChangedLines::changed_rows(const SourceFile& file) const {
  std::error_code missing;
  const std::string path = fs::canonical(file.path(), missing);
  const auto changed = changed_.find(path);
  // After a fix, or on standard input, the text is not the one that git saw either.
  const std::string seen = comparable(changed != changed_.end()       ? changed->second.text
                                      : missing || is_untracked(path) ? ""
                                                                      : read_file(path, kMaxNotebookBytes));
  const std::string now = comparable(file.bytes());
  std::vector<bool> rows{false};
  size_t row_seen = 0;
  for (const DiffLine& line : align_lines(seen, now)) {
    if (line.mark != '-')
      rows.push_back(line.mark == '+' || (changed != changed_.end() && changed->second.added[row_seen]));
    row_seen += line.mark != '+' ? 1 : 0;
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
