#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace castlint {

inline constexpr size_t kMaxFileBytes = size_t{32} << 20;
inline constexpr size_t kMaxNotebookBytes = size_t{512} << 20;  // most of one is images

// Throws Error, with the cause, unless `path` is a readable regular file within the size limit.
std::string read_file(const std::string& path, size_t limit = kMaxFileBytes);

// Replaces the content of `path`, or of the file that it links to, in one step, keeping its owner, permissions,
// access list and other extended attributes.
// Throws Error and leaves the file as it is when it no longer holds `expected` or cannot be written.
void replace_file(const std::string& path, std::string_view expected, std::string_view content);
// Writes a file of castlint's own in one step, in the place of any that is there. Throws Error.
void write_file(const std::string& path, std::string_view content);

// Where `path` lies below `folder` once all links are followed; nothing when it lies elsewhere.
std::optional<std::string> real_path_within(const std::string& folder, const std::string& path);

// Writes everything, or returns false with errno set.
bool write_all(int descriptor, std::string_view bytes);

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  int get() const { return number_; }
  void reset(int number = -1);

 private:
  int number_;
};

struct FolderEntry {
  std::string name;
  bool folder = false;  // a link to one is not
  bool link = false;
};
// Throws Error.
std::vector<FolderEntry> list_folder(const std::string& path);

}  // namespace castlint
