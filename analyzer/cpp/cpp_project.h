#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "analyzer/cpp/call_graph.h"
#include "analyzer/cpp/facts.h"

namespace castlint {

// The C++ files of a project and how they include each other. Each is read when it is first needed.
class CppProject {
 public:
  void add(const std::string& path);
  size_t size() const { return files_.size(); }
  // Null for a file that is not in the project or cannot be read. Safe to call from several threads.
  const SourceFile* source(const std::string& path) const;
  // Why it cannot be read.
  std::string problem(const std::string& path) const;
  void replace(std::shared_ptr<const SourceFile> source);

  // Reads every file when it is first asked for. Safe to call from several threads.
  const CallGraph& graph() const;

  // What must be parsed to see every use of what the checked files hold: the sources that include one that can matter,
  // and such headers as no source includes.
  std::vector<CppRequest> requests(const std::vector<std::string>& checked) const;

 private:
  struct Include {
    std::string path;
    std::string folder;  // that must be searched to find it; empty beside its includer
  };
  struct File {
    std::once_flag once;
    std::shared_ptr<const SourceFile> source;
    std::string problem;
    std::vector<Include> includes;
    bool of_torch = false;
    bool edited = false;
  };

  void scan(File& file) const;
  const File& file(const std::string& path) const;
  std::optional<Include> resolve(std::string_view name, const std::string& from) const;
  CppRequest request_for(const std::string& path) const;

  mutable std::map<std::string, File> files_;
  mutable std::mutex graph_mutex_;
  mutable std::optional<CallGraph> graph_;
  std::multimap<std::string, std::string> by_name_;
};

}  // namespace castlint
