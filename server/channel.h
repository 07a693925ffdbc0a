#pragma once

#include <condition_variable>
#include <deque>
#include <iosfwd>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <thread>

namespace castlint::lsp {

using Json = nlohmann::ordered_json;

// JSON-RPC messages over two streams. They are read ahead, so that a request can be cancelled while it waits.
class Channel {
 public:
  Channel(std::istream& in, std::ostream& out);

  // The next message, which is discarded JSON if it was malformed, and has "cancelled" if it was. Nothing at the end.
  std::optional<Json> receive();
  bool has_waiting();
  void send(Json message);

 private:
  void read_all(std::istream& in);

  std::ostream& out_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Json> waiting_;
  bool ended_ = false;
  std::jthread reader_;  // it ends with the input, or with the message `exit`
};

}  // namespace castlint::lsp
