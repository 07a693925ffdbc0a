#include "server/channel.h"

#include <iostream>

#include "base/text.h"

namespace castlint::lsp {
namespace {

constexpr size_t kLargestMessage = size_t{128} << 20;
constexpr int kDeepest = 64;

// Anything before a header that gives a length is passed over.
std::optional<Json> read_message(std::istream& in) {
  constexpr std::string_view kHeader = "content-length:";
  std::optional<size_t> length;
  for (std::string line; std::getline(in, line) && !(length && trim(line).empty());) {
    if (const size_t at = lowercase(line).rfind(kHeader); at != std::string::npos)
      length = std::strtoull(&line[at + kHeader.size()], nullptr, 10);
  }
  if (!in || !length) return std::nullopt;
  if (*length > kLargestMessage) return Json(Json::value_t::discarded);
  std::string body(*length, '\0');
  if (!in.read(body.data(), static_cast<std::streamsize>(body.size()))) return std::nullopt;
  return Json::parse(
      body, [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) { return depth < kDeepest; }, false);
}

bool is_call_of(const Json& message, std::string_view method) {
  return message.is_object() && message.contains("method") && message["method"] == method;
}

}  // namespace

Channel::Channel(std::istream& in, std::ostream& out) : out_(out) {
  in.tie(nullptr);  // or reading would flush the output from another thread
  reader_ = std::jthread([this, &in] { read_all(in); });
}

void Channel::read_all(std::istream& in) {
  for (bool last = false; !last;) {
    std::optional<Json> message = read_message(in);
    last = !message || is_call_of(*message, "exit");
    const std::lock_guard lock(mutex_);
    if (message && is_call_of(*message, "$/cancelRequest")) {
      const Json::json_pointer id("/params/id");
      for (Json& earlier : waiting_) {
        if (message->contains(id) && earlier.contains("id") && earlier["id"] == (*message)[id])
          earlier["cancelled"] = true;
      }
    } else if (message) {
      waiting_.push_back(std::move(*message));
    }
    ended_ = last;
    arrived_.notify_one();
  }
}

std::optional<Json> Channel::receive() {
  std::unique_lock lock(mutex_);
  arrived_.wait(lock, [&] { return ended_ || !waiting_.empty(); });
  if (waiting_.empty()) return std::nullopt;
  std::optional<Json> message(std::in_place, std::move(waiting_.front()));
  waiting_.pop_front();
  return message;
}

bool Channel::has_waiting() {
  const std::lock_guard lock(mutex_);
  return !waiting_.empty();
}

void Channel::send(Json message) {
  message["jsonrpc"] = "2.0";
  const std::string body = message.dump(-1, ' ', false, Json::error_handler_t::replace);
  out_ << "Content-Length: " << body.size() << "\r\n\r\n" << body << std::flush;
}

}  // namespace castlint::lsp
