#include "driver/adoption/baseline.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file_io.h"
#include "base/text.h"

namespace castlint {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr int kVersion = 1;

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

// JSON cannot hold a name that is not UTF-8.
std::string stored_path(const std::string& path) {
  return is_utf8(path) && !contains(path, "%") ? path : percent_encoded(path);
}

}  // namespace

Baseline::Baseline(std::string path) : path_(std::move(path)) {
  if (!exists(path_)) return;
  try {
    const Json file = Json::parse(SourceFile::load_data(path_)->text());
    if (file.at("version") != kVersion)
      throw Error(fmt::format("it has format version {}, and this castlint reads version {}; upgrade castlint",
                              file["version"].dump(), kVersion));
    for (const Json& entry : file.at("findings")) {
      const fs::path named = fs::path(path_).parent_path() / percent_decoded(entry.at("path").get<std::string>());
      entries_.push_back(
          {named.lexically_normal(), {entry.at("code"), entry.at("text"), entry.at("line"), entry.at("context")}});
    }
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw Error(fmt::format("{} is not a baseline file: {}", path_, cause.substr(cause.find(']') + 2)));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", path_, error.what()));
  }
}

std::vector<Baseline::Entry> Baseline::entries_of(const std::vector<Finding>& findings, const Project& project) {
  std::vector<Entry> found;
  for (const Finding& finding : findings)
    found.push_back({finding.location.file->path(), identity_of(finding, project)});
  return found;
}

// The closest likeness is paired first, so that of two equal findings the new one is the one left over.
std::vector<ptrdiff_t> Baseline::match(const std::vector<Entry>& found) const {
  enum Likeness { Neighbours, Line, Text, RenamedFile };
  std::vector<ptrdiff_t> matches(found.size(), -1);
  std::vector<bool> taken(entries_.size());
  for (const Likeness likeness : {Neighbours, Line, Text, RenamedFile}) {
    const auto key = [likeness](const Entry& entry) {
      const Identity& own = entry.identity;
      return join({likeness == RenamedFile ? "" : entry.path, own.code, own.text, likeness == Text ? "" : own.line,
                   likeness == Neighbours ? own.context : ""},
                  "\n");
    };
    if (std::ranges::count(matches, -1) == 0) break;
    std::multimap<std::string, ptrdiff_t> free;
    for (size_t index = 0; index < entries_.size(); ++index) {
      if (!taken[index] && (likeness != RenamedFile || !exists(entries_[index].path)))
        free.emplace(key(entries_[index]), index);
    }
    for (size_t index = 0; index < found.size(); ++index) {
      const auto entry = free.lower_bound(key(found[index]));
      if (matches[index] >= 0 || entry == free.end() || entry->first != key(found[index])) continue;
      taken[matches[index] = entry->second] = true;
      free.erase(entry);
    }
  }
  return matches;
}

size_t Baseline::filter(std::vector<Finding>& findings, const Project& project) const {
  if (entries_.empty()) return 0;
  const std::vector<ptrdiff_t> matches = match(entries_of(findings, project));
  std::vector<Finding> left;
  for (size_t index = 0; index < findings.size(); ++index) {
    if (matches[index] < 0) left.push_back(std::move(findings[index]));
  }
  findings = std::move(left);
  return matches.size() - findings.size();
}

void Baseline::update(const std::vector<Finding>& findings, const Project& project, const Covered& covered, bool add) {
  const std::vector<Entry> found = entries_of(findings, project);
  const std::vector<ptrdiff_t> matches = match(found);
  for (const ptrdiff_t index : matches) {
    if (index >= 0) entries_[index].path.clear();
  }
  std::erase_if(entries_,
                [&](const Entry& entry) { return entry.path.empty() || covered(entry.path, entry.identity.code); });
  for (size_t index = 0; index < found.size(); ++index) {
    if (add || matches[index] >= 0) entries_.push_back(found[index]);
  }
}

void Baseline::accept(std::vector<Finding> findings, const Project& project) {
  filter(findings, project);
  std::ranges::move(entries_of(findings, project), std::back_inserter(entries_));
}

void Baseline::save() const {
  std::vector<std::string> lines;
  for (const auto& [path, own] : entries_) {
    const Json entry{{"path", stored_path(relative_path(path, fs::path(path_).parent_path()))},
                     {"code", own.code},
                     {"text", own.text},
                     {"line", own.line},
                     {"context", own.context}};
    lines.push_back("\n" + entry.dump(-1, ' ', false, Json::error_handler_t::replace));
  }
  std::ranges::sort(lines);
  try {
    // A link is written through, now that its target has been read as a baseline.
    write_file(exists(path_) ? fs::canonical(path_).string() : path_,
               fmt::format("{{\"version\": {}, \"findings\": [{}\n]}}\n", kVersion, join(lines, ",")));
  } catch (const Error& error) {
    throw Error(fmt::format("{} could not be written: {}", path_, error.what()));
  }
}

}  // namespace castlint
