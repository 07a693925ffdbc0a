#include "cli/workspace.h"

#include <fmt/core.h>

#include <set>

#include "analyzer/source/error.h"
#include "analyzer/source/parallel.h"
#include "analyzer/source/text.h"

namespace castlint {

Workspace::Workspace(const FoundProject& found, Console& console) : configs_(found.root) {
  std::vector<std::shared_ptr<const Module>> modules(found.files.size());
  std::vector<std::string> failures(found.files.size());
  parallel_for(modules.size(), default_thread_count(), [&](size_t index) {
    const FoundFile& file = found.files[index];
    const Language language = language_of(file.path);
    // Nothing imports a notebook.
    if (one_of(language, {Language::Config, Language::Cpp}) || (language == Language::Notebook && !file.checked))
      return;
    try {
      modules[index] = std::make_shared<Module>(
          file.content != nullptr ? SourceFile::from_bytes(file.path, *file.content) : SourceFile::load(file.path));
    } catch (const Error& error) {
      failures[index] = error.what();
    }
  });
  for (size_t index = 0; index < modules.size(); ++index) {
    const FoundFile& file = found.files[index];
    files_[file.path] = &file;
    if (language_of(file.path) == Language::Cpp) cpp_.add(file.path);
    if (failures[index].empty() || !file.checked) continue;
    console.fail(fmt::format("{} was not checked: {}", console.shown_path(file.path), failures[index]));
    ++unreadable_;
  }
  std::erase(modules, nullptr);
  this->index(found.root, std::move(modules));
  for (const FoundFile& file : found.files) {
    if (file.content != nullptr && one_of(language_of(file.path), {Language::Config, Language::Cpp}))
      replace({SourceFile::from_bytes(file.path, *file.content)});
  }
}

void Workspace::index(std::string root, std::vector<std::shared_ptr<const Module>> modules) {
  project_ = std::make_unique<Project>(std::move(root), std::move(modules));
  defaults_ = std::make_unique<Defaults>(*project_);
}

const FoundFile* Workspace::find(const std::string& path) const {
  const auto found = files_.find(path);
  return found == files_.end() ? nullptr : found->second;
}

const SourceFile* Workspace::source(const std::string& path) const {
  if (const Module* module = project_->find(path)) return &module->source();
  const ConfigFile* config = language_of(path) == Language::Config ? configs_.candidate(path) : nullptr;
  return config != nullptr ? config->source.get() : cpp_.source(path);
}

std::vector<const FoundFile*> Workspace::checked_files(std::optional<Language> language) const {
  std::vector<const FoundFile*> checked;
  for (const auto& [path, file] : files_) {
    if (file->checked && (!language || language_of(path) == language)) checked.push_back(file);
  }
  return checked;
}

std::vector<const Module*> Workspace::checked_modules() const {
  std::vector<const Module*> checked;
  for (const auto& module : project_->modules()) {
    if (file(*module).checked) checked.push_back(module.get());
  }
  return checked;
}

void Workspace::replace(const std::vector<std::shared_ptr<const SourceFile>>& changed) {
  std::map<std::string_view, std::shared_ptr<const Module>> by_path;
  for (const auto& source : changed) {
    if (language_of(source->path()) == Language::Config) {
      configs_.replace(source);
    } else if (language_of(source->path()) == Language::Cpp) {
      cpp_.replace(source);
    } else {
      by_path[source->path()] = std::make_shared<Module>(source);
    }
  }
  std::vector<std::shared_ptr<const Module>> modules = project_->modules();
  for (auto& module : modules) {
    if (const auto found = by_path.find(module->source().path()); found != by_path.end()) module = found->second;
  }
  index(project_->root(), std::move(modules));
}

}  // namespace castlint
