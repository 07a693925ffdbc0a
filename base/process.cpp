#include "base/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <system_error>
#include <utility>

#include "base/error.h"

namespace castlint {
namespace {

std::vector<char*> pointers(const std::vector<std::string>& strings) {
  std::vector<char*> list;
  list.reserve(strings.size() + 1);
  for (const std::string& text : strings) list.push_back(const_cast<char*>(text.c_str()));
  list.push_back(nullptr);
  return list;
}

}  // namespace

Process::Process(const std::vector<std::string>& command, const std::vector<std::string>& environment,
                 const std::string& folder) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Error(std::generic_category().message(errno));
  socket_.reset(ends[0]);
  const Descriptor theirs(ends[1]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  const int failure = posix_spawnp(&pid_, command[0].c_str(), &actions, nullptr, pointers(command).data(),
                                   pointers(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw Error(std::generic_category().message(failure));
}

Process::~Process() { stop(); }

std::string Process::stop() {
  if (pid_ <= 0) return {};
  int status = 0;
  kill(pid_, SIGKILL);
  waitpid(std::exchange(pid_, -1), &status, 0);
  return WIFSIGNALED(status) ? fmt::format("it was ended by signal {}", WTERMSIG(status))
                             : fmt::format("it exited with status {}", WEXITSTATUS(status));
}

void Process::send(const std::string& line) {
  // A child that has died is noticed by `receive`.
  const std::string whole = line + "\n";
  for (std::string_view rest = whole; !rest.empty();) {
    const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent <= 0) return;
    rest.remove_prefix(sent);
  }
}

std::string Process::receive(std::chrono::seconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (pending_.find('\n') == std::string::npos) {
    const auto left =
        std::chrono::duration_cast<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    pollfd wanted{socket_.get(), POLLIN, 0};
    if (left.count() <= 0 || poll(&wanted, 1, static_cast<int>(left.count())) == 0) {
      throw Error(fmt::format("it gave no answer in {} s", patience.count()));
    }
    std::array<char, 65536> buffer{};
    const ssize_t count = read(socket_.get(), buffer.data(), buffer.size());
    if (count <= 0) {
      poll(nullptr, 0, 50);  // a process closes its files just before it has an exit status
      throw Error(stop());
    }
    pending_.append(buffer.data(), count);
  }
  std::string line = pending_.substr(0, pending_.find('\n'));
  pending_.erase(0, line.size() + 1);
  return line;
}

std::optional<std::string> Process::finish() {
  if (pid_ <= 0) return std::nullopt;
  shutdown(socket_.get(), SHUT_WR);
  std::array<char, 65536> buffer{};
  for (ssize_t count = 0; (count = read(socket_.get(), buffer.data(), buffer.size())) > 0;)
    pending_.append(buffer.data(), count);
  int status = 0;
  waitpid(std::exchange(pid_, -1), &status, 0);
  return status == 0 ? std::optional(std::move(pending_)) : std::nullopt;
}

std::vector<std::string> own_environment() {
  std::vector<std::string> settings;
  for (char** entry = environ; *entry != nullptr; ++entry) settings.emplace_back(*entry);
  return settings;
}

std::string own_folder() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
}

}  // namespace castlint
