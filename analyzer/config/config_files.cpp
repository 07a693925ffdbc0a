#include "analyzer/config/config_files.h"

#include <fmt/core.h>

#include <filesystem>

#include "analyzer/config/config_parser.h"
#include "analyzer/python/footprint.h"
#include "analyzer/python/name_set.h"
#include "analyzer/source/language.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

namespace castlint {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t kMaxCandidateBytes = 256 << 10;

constexpr uint32_t kLaunchesQuestion = 0;

// Never 0.
uint32_t short_hash(std::string_view text) { return std::max(static_cast<uint32_t>(hash_of(text)), 1U); }

bool speaks_of_precision(std::string_view text) {
  return contains(text, "f16") || contains(text, "fp16") || contains(text, "float16") || contains(text, "precision") ||
         contains(text, "distributed_type") || contains(text, "communication_data_type") ||
         contains(text, "accelerate launch");
}

}  // namespace

const ConfigFile& ConfigFiles::load(const std::string& path, std::shared_ptr<const SourceFile> source) const {
  const std::lock_guard lock(mutex_);
  const auto [entry, fresh] = files_.try_emplace(path);
  ConfigFile& file = entry->second;
  if (!fresh) return file;
  try {
    file.source = source ? std::move(source) : SourceFile::load(path);
    file.root = parse_config(*file.source);
  } catch (const Error& error) {
    file.problem = error.what();
  }
  return file;
}

const ConfigFile* ConfigFiles::candidate(const std::string& path) const {
  if (const std::lock_guard lock(mutex_); files_.contains(path)) {
    const ConfigFile& file = files_[path];
    const std::string_view text = file.problem.empty() ? file.source->text() : "";
    return text.size() <= kMaxCandidateBytes && speaks_of_precision(text) ? &file : nullptr;
  }
  std::error_code error;
  if (fs::file_size(path, error) > kMaxCandidateBytes) return nullptr;
  try {
    std::shared_ptr<const SourceFile> source = SourceFile::load(path);
    if (!speaks_of_precision(source->text())) return nullptr;
    const ConfigFile& file = load(path, std::move(source));
    return file.problem.empty() ? &file : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

bool ConfigFiles::is_broken_candidate(const std::string& path) const {
  const std::lock_guard lock(mutex_);
  const auto found = files_.find(path);
  if (found == files_.end() || found->second.problem.empty() || !found->second.source) return false;
  const std::string_view text = found->second.source->text();
  return contains(text, "zero_optimization") || contains(text, "train_batch_size\"") ||
         contains(text, "distributed_type");
}

std::string ConfigFiles::problem_in(const std::string& path) const {
  std::error_code error;
  if (const uintmax_t size = fs::file_size(path, error); !error && size > kMaxCandidateBytes)
    return fmt::format("it is larger than {} KB, which is taken for data", kMaxCandidateBytes >> 10);
  return load(path, nullptr).problem;
}

std::vector<std::string> ConfigFiles::places_of(std::string_view name, const SourceFile& from) const {
  std::vector<std::string> places;
  for (fs::path folder = fs::path(from.path()).parent_path(); !name.empty(); folder = folder.parent_path()) {
    places.push_back((folder / name).lexically_normal());
    if (folder.native().size() <= root_.size()) break;
  }
  return places;
}

std::string ConfigFiles::locate(std::string_view name, const SourceFile& from) const {
  for (const std::string& path : places_of(name, from)) {
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored)) return path;
  }
  return "";
}

const ConfigFile* ConfigFiles::named(std::string_view name, const SourceFile& from) const {
  const std::string path = locate(name, from);
  if (path.empty()) return nullptr;
  const ConfigFile& file = load(path, nullptr);
  if (file.problem.empty()) return &file;
  const std::lock_guard lock(mutex_);
  named_by_.emplace(path, from.path());
  return nullptr;
}

void ConfigFiles::add(const std::string& path) { added_[short_hash(path)] = path; }

const ConfigFile* ConfigFiles::settings(std::string_view name, const SourceFile& from) const {
  for (const std::string& path : places_of(name, from)) {
    ask(short_hash(path));
    if (const auto known = added_.find(short_hash(path)); known != added_.end() && known->second == path)
      return candidate(path);
  }
  return nullptr;
}

std::unordered_set<uint32_t> ConfigFiles::words(std::vector<std::string> paths) const {
  std::unordered_set<uint32_t> found;
  for (const auto& [question, path] : added_) paths.push_back(path);
  for (const std::string& path : paths) {
    std::error_code error;
    if (fs::file_size(path, error) > kMaxCandidateBytes) continue;
    try {
      const std::shared_ptr<const SourceFile> source = SourceFile::load(path);
      for (const std::string_view word : names_of(source->text())) found.insert(NameSet::hash(word));
    } catch (const Error&) {
      continue;  // whoever checks the file says why
    }
  }
  return found;
}

void ConfigFiles::find_launches() const {
  const std::lock_guard lock(launches_mutex_);
  if (launches_answer_ != 0) return;
  Footprint apart;  // what is read here shows in the one answer
  std::map<std::string, const ConfigFile*> scripts;
  for (const auto& [question, path] : added_) {
    if (const ConfigFile* file = language_of(path) == Language::Shell ? candidate(path) : nullptr) scripts[path] = file;
  }
  launches_.clear();
  for (const auto& [path, file] : scripts)
    std::ranges::move(launches_in(*file->source, *this), std::back_inserter(launches_));
  std::string listed;
  for (const Launch& launch : launches_) {
    listed += join({"", launch.script, launch.mode}, "\n");
    for (const auto& [name, value] : launch.options) listed += join({"", name, value}, " ");
  }
  launches_answer_ = short_hash(listed);
}

const std::vector<Launch>& ConfigFiles::launches() const {
  find_launches();
  ask(kLaunchesQuestion);
  return launches_;
}

void ConfigFiles::ask(uint32_t question) const {
  if (Footprint::is_kept()) Footprint::asked({Footprint::Question::Settings, 0, question, answer(question)});
}

uint32_t ConfigFiles::answer(uint32_t question) const {
  if (question == kLaunchesQuestion) return find_launches(), launches_answer_;
  const auto known = added_.find(question);
  if (known == added_.end()) return 0;
  const ConfigFile* file = candidate(known->second);
  return short_hash(file != nullptr ? file->source->text() : "");
}

std::map<std::string, std::string> ConfigFiles::broken(const std::function<bool(const std::string&)>& from) const {
  std::map<std::string, std::string> found;
  for (const auto& [path, user] : named_by_) {
    if (from(user)) found[path] = files_.at(path).problem;
  }
  return found;
}

void ConfigFiles::replace(std::shared_ptr<const SourceFile> source) {
  const std::string path = source->path();
  files_.erase(path);
  launches_answer_ = 0;
  load(path, std::move(source));
}

}  // namespace castlint
