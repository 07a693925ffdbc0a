#include "driver/cache/cache.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <chrono>
#include <filesystem>

#include "base/file_io.h"
#include "base/hash.h"

namespace castlint {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLargestCache = size_t{1} << 30;
constexpr int64_t kSecond = 1'000'000'000;

int64_t nanoseconds(const timespec& time) { return time.tv_sec * kSecond + time.tv_nsec; }

uint64_t seal_of(std::string_view body) {
  struct stat own{};
  stat("/proc/self/exe", &own);
  return hash_of(body, hash_of(fmt::format("{} {} {}", CASTLINT_VERSION, own.st_size, nanoseconds(own.st_mtim))));
}

void remove_old_files(const fs::path& folder) {
  std::error_code error;
  const auto limit = fs::file_time_type::clock::now() - std::chrono::days(30);
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    std::error_code ignored;
    if (entry->path().filename().native().starts_with("castlint-") && entry->last_write_time(ignored) < limit)
      fs::remove(entry->path(), ignored);
  }
}

}  // namespace

Stamp Stamp::of(const std::string& path) {
  struct stat status{};
  timespec now{};
  if (clock_gettime(CLOCK_REALTIME, &now) != 0 || stat(path.c_str(), &status) != 0) return {};
  // Another write within the same tick of the file system's clock would leave the same stamp.
  const int64_t tick = status.st_ctim.tv_nsec == 0 ? 2 * kSecond : kSecond / 20;
  if (nanoseconds(now) - nanoseconds(status.st_ctim) < tick) return {};
  return {status.st_size, nanoseconds(status.st_mtim), nanoseconds(status.st_ctim), status.st_ino};
}

Cache::Cache(const std::string& folder, const std::string& project) {
  if (folder.empty()) return;
  path_ = fmt::format("{}/projects/castlint-{}", folder, hex_hash(project));
  try {
    storage_ = std::make_shared<const std::string>(read_file(path_, kLargestCache));
    const std::string_view bytes = *storage_;
    uint64_t seal = 0;
    if (bytes.size() < sizeof seal) return;
    const std::string_view body = bytes.substr(0, bytes.size() - sizeof seal);
    Unpacker{bytes.substr(body.size())}(seal);
    if (seal == seal_of(body)) Unpacker{body}(content_);
  } catch (const Error&) {
    content_ = {};
  }
}

const Cache::Entry* Cache::find(std::string_view path) const {
  const auto found = std::ranges::lower_bound(content_.modules, path, {}, &Entry::path);
  return found != content_.modules.end() && found->path == path ? &*found : nullptr;
}

void Cache::save(const Content& content) const {
  Packer packer;
  packer.reserve(storage_ ? storage_->size() * 9 / 8 : 0);
  packer(content);
  packer(seal_of(packer.bytes()));
  const fs::path folder = fs::path(path_).parent_path();
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  if (!storage_) remove_old_files(folder);
  try {
    write_file(path_, packer.bytes());
  } catch (const Error&) {
    return;  // the next run merely takes longer
  }
}

}  // namespace castlint
