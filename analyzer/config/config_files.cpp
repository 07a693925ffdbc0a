#include "analyzer/config/config_files.h"

#include <filesystem>

#include "analyzer/config/config_parser.h"
#include "base/error.h"
#include "base/text.h"

namespace castlint {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t kMaxCandidateBytes = 256 << 10;

bool speaks_of_precision(std::string_view text) {
  return contains(text, "f16") || contains(text, "fp16") || contains(text, "bfloat16") ||
         contains(text, "distributed_type") || contains(text, "communication_data_type");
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
  if (const std::lock_guard lock(mutex_); replaced_.contains(path))
    return files_[path].problem.empty() ? &files_[path] : nullptr;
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

const ConfigFile* ConfigFiles::named(std::string_view name, const SourceFile& from) const {
  if (name.empty()) return nullptr;
  for (fs::path folder = fs::path(from.path()).parent_path();; folder = folder.parent_path()) {
    const std::string path = (folder / name).lexically_normal();
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored)) {
      const ConfigFile& file = load(path, nullptr);
      if (file.problem.empty()) return &file;
      const std::lock_guard lock(mutex_);
      named_by_.emplace(path, from.path());
      return nullptr;
    }
    if (folder.native().size() <= root_.size()) return nullptr;
  }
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
  replaced_.insert(path);
  load(path, std::move(source));
}

}  // namespace castlint
