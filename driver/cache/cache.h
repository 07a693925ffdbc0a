#pragma once

#include <unordered_map>

#include "driver/cache/notes.h"

namespace castlint {

// What tells that a file has not changed, without its being read. All zero when that cannot be told.
struct Stamp {
  int64_t size = 0;
  int64_t modified = 0;
  int64_t changed = 0;
  uint64_t inode = 0;

  static Stamp of(const std::string& path);
  bool vouches_for(const Stamp& now) const { return *this == now && inode != 0; }
  bool operator==(const Stamp&) const = default;
};

// One project's cache file. It is replaced in one step, checked against its hash and read only by the build that
// wrote it; any other is as good as none.
class Cache {
 public:
  struct Entry {
    std::string_view path;
    Stamp stamp;
    std::string_view digest;
    std::string_view notes;
    CASTLINT_PACKED(path, stamp, digest, notes)
  };
  struct Content {
    std::vector<Entry> modules;                     // sorted by path
    std::map<uint64_t, std::string> clang_answers;  // by a hash of the request and its files
    CASTLINT_PACKED(modules, clang_answers)
  };

  // With an empty folder it holds nothing and keeps nothing.
  Cache(const std::string& folder, const std::string& project);

  bool enabled() const { return !path_.empty(); }
  const Content& content() const { return content_; }
  const Entry* find(std::string_view path) const;
  const std::shared_ptr<const std::string>& storage() const { return storage_; }
  // A failure to write is no error.
  void save(const Content& content) const;

 private:
  std::string path_;
  std::shared_ptr<const std::string> storage_;
  Content content_;
};

}  // namespace castlint
