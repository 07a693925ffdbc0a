#include "server/server.h"

#include <filesystem>

#include "analyzer/source/language.h"
#include "base/error.h"
#include "base/text.h"
#include "server/features.h"

namespace castlint::lsp {
namespace {

enum Failure : int32_t {
  kParseError = -32700,
  kInvalidRequest = -32600,
  kMethodNotFound = -32601,
  kInvalidParams = -32602,
  kNotInitialized = -32002,
  kCancelled = -32800,
  kRequestFailed = -32803,
};

// Empty for anything but a source file on disk. An editor shows a notebook as cells, not as its JSON.
std::string path_of(std::string_view uri) {
  const std::string path = uri.starts_with("file:///") ? percent_decoded(uri.substr(uri.find("//") + 2)) : "";
  return language_of(path) == Language::Notebook ? "" : std::filesystem::path(path).lexically_normal().string();
}

class Server {
 public:
  Server(std::istream& in, std::ostream& out) : channel_(in, out) {}

  int run() {
    while (const std::optional<Json> message = channel_.receive()) {
      handle(*message);
      // While the user types faster than castlint checks, only the last text counts.
      if (!channel_.has_waiting() && !shut_down_ && std::exchange(outdated_, false))
        attempt(nullptr, [&] { publish(); });
    }
    return shut_down_ ? 0 : 1;
  }

 private:
  void refuse(const Json& id, Failure code, std::string_view cause) {
    channel_.send({{"id", id}, {"error", {{"code", code}, {"message", cause}}}});
  }
  void notify(std::string_view method, const Json& parameters) {
    channel_.send({{"method", method}, {"params", parameters}});
  }

  // Whatever goes wrong costs one message. `id` is null for a notification.
  void attempt(const Json& id, const std::function<void()>& action) {
    try {
      try {
        action();
      } catch (const Module::Stale&) {
        documents_.reload();
        action();
      }
    } catch (const Json::exception& error) {
      if (!id.is_null()) refuse(id, kInvalidParams, error.what());
    } catch (const std::exception& error) {
      documents_.reload();
      if (!id.is_null()) refuse(id, kRequestFailed, error.what());
      if (std::exchange(last_error_, error.what()) != error.what())
        notify("window/showMessage", {{"type", 1}, {"message", "castlint: " + last_error_}});
    }
  }

  void handle(const Json& message) {
    if (message.is_discarded()) return refuse(nullptr, kParseError, "the message is not JSON");
    if (message.contains("result") || message.contains("error")) return;
    const Json id = message.contains("id") ? message["id"] : Json();
    if (!message.contains("method") || !message["method"].is_string())
      return refuse(id, kInvalidRequest, "the message has no method");
    const std::string method = message["method"];
    const Json parameters = message.value("params", Json::object());
    if (id.is_null()) return initialized_ ? attempt(id, [&] { take(method, parameters); }) : void();
    if (message.contains("cancelled")) return refuse(id, kCancelled, "it was cancelled");
    if (shut_down_) return refuse(id, kInvalidRequest, "the server is shut down");
    if (!initialized_ && method != "initialize") return refuse(id, kNotInitialized, "`initialize` comes first");
    attempt(id, [&] {
      const std::optional<Json> result = answer(method, parameters);
      result ? channel_.send({{"id", id}, {"result", *result}})
             : refuse(id, kMethodNotFound, method + " is not supported");
    });
  }

  std::optional<Json> answer(const std::string& method, const Json& parameters) {
    if (method == "initialize") return initialize(parameters);
    if (method == "shutdown") return shut_down_ = true, Json();
    const auto feature = method == "textDocument/codeAction"  ? code_actions
                         : method == "textDocument/hover"     ? hover
                         : method == "textDocument/inlayHint" ? inlay_hints
                                                              : nullptr;
    if (feature == nullptr) return std::nullopt;
    const std::string uri = parameters.at("textDocument").at("uri");
    return open_.contains(uri) ? feature(subject(uri), parameters) : Json();
  }

  Json initialize(const Json& parameters) {
    const Json offered = parameters.value("/capabilities/general/positionEncodings"_json_pointer, Json::array());
    const auto first = std::ranges::find_if(
        offered, [](const Json& name) { return name == "utf-8" || name == "utf-16" || name == "utf-32"; });
    const std::string encoding = first != offered.end() ? first->get<std::string>() : "utf-16";
    unit_ = encoding == "utf-8" ? ColumnUnit::Bytes : encoding == "utf-32" ? ColumnUnit::CodePoints : ColumnUnit::Utf16;
    can_watch_ = parameters.value("/capabilities/workspace/didChangeWatchedFiles/dynamicRegistration"_json_pointer,
                                  Json()) == true;
    initialized_ = true;
    const Json capabilities{{"positionEncoding", encoding},
                            {"textDocumentSync", {{"openClose", true}, {"change", 1}, {"save", true}}},
                            {"codeActionProvider", {{"codeActionKinds", words("quickfix source.fixAll.castlint")}}},
                            {"hoverProvider", true},
                            {"inlayHintProvider", true}};
    return {{"capabilities", capabilities}, {"serverInfo", {{"name", "castlint"}, {"version", CASTLINT_VERSION}}}};
  }

  void watch_files() {
    const Json watcher{{"globPattern", "**/*.{py,ipynb,json,yaml,yml,toml,txt,cfg,lock,sh,cpp,cc,cu,cuh,h,hpp}"}};
    const Json registration{{"id", "files"},
                            {"method", "workspace/didChangeWatchedFiles"},
                            {"registerOptions", {{"watchers", Json::array({watcher})}}}};
    channel_.send({{"id", "watch"},
                   {"method", "client/registerCapability"},
                   {"params", {{"registrations", Json::array({registration})}}}});
  }

  void take(const std::string& method, const Json& parameters) {
    if (method == "initialized" && can_watch_) watch_files();
    if (one_of(method, {"textDocument/didSave", "workspace/didChangeWatchedFiles", "workspace/didChangeConfiguration"}))
      documents_.reload(), outdated_ = true;
    if (!one_of(method, {"textDocument/didOpen", "textDocument/didChange", "textDocument/didClose"})) return;
    const Json& document = parameters.at("textDocument");
    const std::string uri = document.at("uri");
    if (path_of(uri).empty()) return;
    outdated_ = true;
    if (method.ends_with("Close")) {
      open_.erase(uri);
      documents_.close(path_of(uri));
      return notify("textDocument/publishDiagnostics", {{"uri", uri}, {"diagnostics", Json::array()}});
    }
    const Json changes = method.ends_with("Open") ? Json::array({document}) : parameters.at("contentChanges");
    if (!changes.is_array() || changes.empty()) return;
    documents_.set(path_of(uri), changes.back().at("text"));
    open_[uri] = document.value("version", Json());
  }

  Subject subject(const std::string& uri) { return {documents_, uri, path_of(uri), unit_}; }

  // For every open file, since an edit to one can break another.
  void publish() {
    for (const auto& [uri, version] : open_)
      notify("textDocument/publishDiagnostics",
             {{"uri", uri}, {"version", version}, {"diagnostics", diagnostics(subject(uri))}});
    last_error_.clear();
  }

  Documents documents_;
  std::map<std::string, Json> open_;  // the version of each
  ColumnUnit unit_ = ColumnUnit::Utf16;
  std::string last_error_;
  bool initialized_ = false;
  bool can_watch_ = false;
  bool shut_down_ = false;
  bool outdated_ = false;
  Channel channel_;
};

}  // namespace

int serve(std::istream& in, std::ostream& out) { return Server(in, out).run(); }

}  // namespace castlint::lsp
