#include "analyzer/cpp/cpp_project.h"

#include <filesystem>
#include <set>

#include "analyzer/cpp/text_scan.h"
#include "base/error.h"
#include "base/text.h"

namespace castlint {
namespace {

namespace fs = std::filesystem;

bool is_header(const std::string& path) { return contains(lowercase(last_component(path)), "h"); }

}  // namespace

void CppProject::add(const std::string& path) {
  files_[path];
  by_name_.emplace(path.substr(path.rfind('/') + 1), path);
}

// Build scripts are not read, so of the files whose path ends with the name, the nearest is taken.
std::optional<CppProject::Include> CppProject::resolve(std::string_view name, const std::string& from) const {
  const std::string beside = (fs::path(from).parent_path() / name).lexically_normal();
  if (files_.contains(beside)) return Include{beside, ""};
  if (is_modelled_header(name)) return std::nullopt;
  std::optional<Include> best;
  ptrdiff_t shared = -1;
  const auto [first, last] = by_name_.equal_range(std::string(name.substr(name.rfind('/') + 1)));
  for (auto entry = first; entry != last; ++entry) {
    const std::string& path = entry->second;
    const ptrdiff_t common = std::ranges::mismatch(path, from).in1 - path.begin();
    if (!path.ends_with(std::string("/").append(name)) || common <= shared) continue;
    shared = common;
    best = {path, path.substr(0, path.size() - name.size())};
  }
  return best;
}

void CppProject::scan(File& file) const {
  file.of_torch = speaks_of_torch(file.source->text());
  file.includes.clear();
  for (const std::string_view name : included_names(file.source->text())) {
    if (std::optional<Include> found = resolve(name, file.source->path())) file.includes.push_back(std::move(*found));
  }
}

const CppProject::File& CppProject::file(const std::string& path) const {
  File& file = files_.at(path);
  std::call_once(file.once, [&] {
    try {
      file.source = SourceFile::load(path);
    } catch (const Error& error) {
      file.problem = error.what();
      return;
    }
    scan(file);
  });
  return file;
}

const SourceFile* CppProject::source(const std::string& path) const {
  return files_.contains(path) ? file(path).source.get() : nullptr;
}

std::string CppProject::problem(const std::string& path) const { return file(path).problem; }

void CppProject::replace(std::shared_ptr<const SourceFile> source) {
  file(source->path());
  File& known = files_.at(source->path());
  graph_.reset();
  known.source = std::move(source);
  known.problem.clear();
  known.edited = true;
  scan(known);
}

const CallGraph& CppProject::graph() const {
  const std::lock_guard lock(graph_mutex_);
  if (graph_) return *graph_;
  std::vector<const SourceFile*> sources;
  for (const auto& [path, unused] : files_) {
    if (const SourceFile* one = source(path)) sources.push_back(one);
  }
  return graph_.emplace(sources);
}

CppRequest CppProject::request_for(const std::string& path) const {
  CppRequest request{path, {path}};
  std::set<std::string> seen{path};
  for (size_t next = 0; next < request.files.size(); ++next) {
    const File& current = file(request.files[next]);
    if (current.edited) request.edited[request.files[next]] = current.source->text();
    for (const Include& include : current.includes) {
      if (seen.insert(include.path).second) request.files.push_back(include.path);
      if (!include.folder.empty() && seen.insert(include.folder).second)
        request.include_folders.push_back(include.folder);
    }
  }
  return request;
}

std::vector<CppRequest> CppProject::requests(const std::vector<std::string>& checked) const {
  std::set<std::string> wanted;
  for (const std::string& path : checked) {
    if (source(path) != nullptr && may_hold_finding(source(path)->text())) wanted.insert(path);
  }
  const bool any_header = std::ranges::any_of(wanted, is_header);
  std::vector<CppRequest> requests;
  std::set<std::string> covered;
  for (const bool headers : {false, true}) {
    for (const auto& [path, unused] : files_) {
      const bool own = wanted.contains(path);
      if (is_header(path) != headers || (headers ? !own || covered.contains(path) : !own && !any_header) ||
          source(path) == nullptr)
        continue;
      CppRequest request = request_for(path);
      if (std::ranges::none_of(request.files, [&](const std::string& one) { return wanted.contains(one); }) ||
          std::ranges::none_of(request.files, [&](const std::string& one) { return file(one).of_torch; }))
        continue;
      covered.insert(request.files.begin(), request.files.end());
      requests.push_back(std::move(request));
    }
  }
  return requests;
}

}  // namespace castlint
