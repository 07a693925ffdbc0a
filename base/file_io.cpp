#include "base/file_io.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <system_error>

#include "base/error.h"
#include "base/signals.h"
#include "base/text.h"

namespace castlint {
namespace {

[[noreturn]] void fail() { throw Error(std::generic_category().message(errno)); }

void copy_attributes(int from, int to) {
  constexpr const char* kAccessList = "system.posix_acl_access";
  fremovexattr(to, kAccessList);  // a new file inherits its folder's
  std::string names(XATTR_LIST_MAX, '\0');
  std::string value(XATTR_SIZE_MAX, '\0');
  names.resize(std::max<ssize_t>(flistxattr(from, names.data(), names.size()), 0));
  for (const std::string_view listed : split(names, '\0')) {
    const std::string name(listed);
    const ssize_t size = fgetxattr(from, name.c_str(), value.data(), value.size());
    // Access lists must be kept. Some other attributes only root may set.
    if ((size < 0 || fsetxattr(to, name.c_str(), value.data(), size, 0) != 0) && name.starts_with("system.")) fail();
  }
}

void write_temporary(int descriptor, int source, const struct stat& original, std::string_view content) {
  if (!write_all(descriptor, content)) fail();
  // Only root may give a file away; anyone else still keeps the group where they can.
  if (fchown(descriptor, original.st_uid, original.st_gid) != 0) {
    std::ignore = fchown(descriptor, static_cast<uid_t>(-1), original.st_gid);
  }
  copy_attributes(source, descriptor);
  if (fchmod(descriptor, original.st_mode & 07777) != 0 || fsync(descriptor) != 0) fail();
}

}  // namespace

void Descriptor::reset(int number) {
  if (number_ >= 0) close(number_);
  number_ = number;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

std::string read_file(const std::string& path, size_t limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));  // a FIFO must not block
  struct stat status{};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) fail();
  if (!S_ISREG(status.st_mode)) throw Error("it is not a regular file");
  if (static_cast<size_t>(status.st_size) > limit) throw Error(fmt::format("it is larger than {} MB", limit >> 20));
  std::string bytes(status.st_size, '\0');
  size_t filled = 0;
  while (filled < bytes.size()) {
    const ssize_t count = read(file.get(), &bytes[filled], bytes.size() - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail();
    if (count > 0) filled += count;
  }
  bytes.resize(filled);
  return bytes;
}

void write_file(const std::string& path, std::string_view content) {
  static std::atomic<int> count = 0;
  const DeferredSignals deferred;
  const std::string temporary = fmt::format("{}.{}-{}.tmp", path, getpid(), count++);
  const Descriptor file(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file.get() < 0) fail();
  if (write_all(file.get(), content) && rename(temporary.c_str(), path.c_str()) == 0) return;
  const int cause = errno;
  unlink(temporary.c_str());
  throw Error(std::generic_category().message(cause));
}

void replace_file(const std::string& path, std::string_view expected, std::string_view content) {
  std::error_code error;
  const std::filesystem::path target = std::filesystem::canonical(path, error);
  if (error) throw Error(error.message());
  // The lock makes a second castlint wait, and then see that the content has changed.
  const Descriptor original(open(target.c_str(), O_RDWR | O_CLOEXEC));
  struct stat status{};
  if (original.get() < 0 || fstat(original.get(), &status) != 0) fail();
  flock(original.get(), LOCK_EX);

  const DeferredSignals deferred;
  std::string temporary = (target.parent_path() / ".castlint-XXXXXX").string();
  const Descriptor file(mkostemp(temporary.data(), O_CLOEXEC));
  if (file.get() < 0) fail();
  try {
    write_temporary(file.get(), original.get(), status, content);
    if (read_file(target.string(), kMaxNotebookBytes) != expected) throw Error("it has changed since it was read");
    if (rename(temporary.c_str(), target.c_str()) != 0) fail();
  } catch (const Error&) {
    unlink(temporary.c_str());
    throw;
  }
}

std::optional<std::string> real_path_within(const std::string& folder, const std::string& path) {
  std::error_code error;
  const std::filesystem::path below = std::filesystem::relative(path, folder, error);
  return error || below.empty() || *below.begin() == ".." ? std::nullopt : std::optional(below.string());
}

std::vector<FolderEntry> list_folder(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  if (!folder) fail();
  std::vector<FolderEntry> entries;
  for (errno = 0; const dirent* entry = readdir(folder.get()); errno = 0) {
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    struct stat status{};
    const bool asked =
        entry->d_type == DT_UNKNOWN && fstatat(dirfd(folder.get()), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0;
    const unsigned type = asked ? IFTODT(status.st_mode) : entry->d_type;
    entries.push_back({std::string(name), type == DT_DIR, type == DT_LNK});
  }
  if (errno != 0) fail();
  return entries;
}

}  // namespace castlint
