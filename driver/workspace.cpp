#include "driver/workspace.h"

#include <fmt/core.h>

#include <bitset>

#include "analyzer/source/notebook.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"

namespace castlint {
namespace {

// A process that lives on writes the cache only when one in so many modules is new to it.
constexpr size_t kModulesPerNews = 20;

}  // namespace

Workspace::Workspace(const FoundProject& found, const std::string& cache_folder, Console& console)
    : found_(found),
      cache_(cache_folder, found.root),
      clang_answers_(cache_.content().clang_answers),
      configs_(found.root) {
  std::vector<Loaded> loaded = load_all();
  for (size_t index = 0; index < loaded.size(); ++index) {
    const FoundFile& file = found.files[index];
    const Language language = language_of(file.path);
    if (language == Language::Cpp) cpp_.add(file.path);
    if (holds_settings(language)) configs_.add(file.path);
    if (loaded[index].failure.empty() || !file.checked) continue;
    const std::string message =
        fmt::format("{} was not checked: {}", console.shown_path(file.path), loaded[index].failure);
    const bool fails = !loaded[index].absent || (file.named && file.settings->options.force_exclude != true);
    fails ? console.fail(message) : console.warn(message);
    ++(fails ? unreadable_ : absent_);
  }
  index(std::move(loaded));
  std::vector<std::shared_ptr<const SourceFile>> given;
  for (const FoundFile& file : found.files) {
    if (file.content != nullptr && !is_python(language_of(file.path)))
      given.push_back(SourceFile::from_bytes(file.path, *file.content));
  }
  if (!given.empty()) replace(given);
}

std::vector<Workspace::Loaded> Workspace::load_all() const {
  std::vector<Loaded> loaded(found_.files.size());
  parallel_for(loaded.size(), default_thread_count(), [&](size_t index) { loaded[index] = load(found_.files[index]); });
  return loaded;
}

Workspace::Loaded Workspace::load(const FoundFile& file) const {
  if (!is_python(language_of(file.path))) return {};
  const Cache::Entry* known = cache_.find(file.path);
  Loaded loaded{.stamp = cache_.enabled() && file.content == nullptr ? Stamp::of(file.path) : Stamp(), .file = &file};
  loaded.cached = known != nullptr && known->stamp == loaded.stamp;
  try {
    Digest digest = known != nullptr ? Digest::unpack(known->digest, cache_.storage()) : Digest();
    loaded.module =
        known != nullptr && known->stamp.vouches_for(loaded.stamp)
            ? std::make_shared<Module>(file.path, digest)
            : std::make_shared<Module>(file.content != nullptr ? SourceFile::from_bytes(file.path, *file.content)
                                                               : SourceFile::load(file.path));
    loaded.changes = loaded.module->changes_since(digest);
    loaded.cached = loaded.cached && loaded.changes.empty();
    if (known != nullptr) Unpacker{known->notes}(loaded.notes);
    if (!loaded.changes.empty()) loaded.notes.forget_text();
    // While its source is at hand.
    loaded.notes.ensure_survey(*loaded.module, file.settings->analysis, file.checked);
  } catch (const NotFetched& pointer) {
    return {.failure = pointer.what(), .absent = true};
  } catch (const Error& error) {
    return {.failure = error.what()};
  }
  return loaded;
}

void Workspace::index(std::vector<Loaded> loaded) {
  std::vector<std::shared_ptr<const Module>> modules;
  std::vector<uint32_t> setters;
  std::vector<uint32_t> changes;
  uint64_t listing = cpp_.size() > 0 ? 1 : 0;
  notes_.clear();
  stamps_.clear();
  files_.clear();
  notes_.reserve(loaded.size());
  for (Loaded& one : loaded) {
    if (!one.module) continue;
    if (!one.cached) ++news_;
    files_.push_back(one.file);
    listing = hash_of(one.module->path(), listing);
    setters.push_back(one.notes.survey.setters);
    changes.insert(changes.end(), one.changes.begin(), one.changes.end());
    stamps_.push_back(one.stamp);
    notes_.push_back(std::move(one.notes));
    modules.push_back(std::move(one.module));
  }
  project_ = std::make_unique<Project>(found_.root, std::move(modules));
  defaults_ = std::make_unique<Defaults>(*project_, setters);
  // Results name modules by their place in the list.
  for (size_t index = 0; index < notes_.size(); ++index) {
    const uint64_t surroundings = listing + defaults_->in(*project_->modules()[index]);
    if (std::exchange(notes_[index].surroundings, surroundings) == surroundings) continue;
    notes_[index].evaluation = {};
    notes_[index].findings_key = 0;
  }
  drop_outdated_results(std::move(changes));
}

void Workspace::drop_outdated_results(std::vector<uint32_t> changes) {
  std::ranges::sort(changes);
  std::bitset<4096> slots;
  for (const uint32_t key : changes) slots.set(key % slots.size());
  const auto changed = [&](uint32_t key) {
    return slots[key % slots.size()] && std::ranges::binary_search(changes, key);
  };
  const auto answer_differs = [&](const Footprint::Question& question) {
    // No part of a module changes with a settings file.
    if (question.kind == Footprint::Question::Settings) return configs_.answer(question.name) != question.answer;
    return !changes.empty() && project_->answer(question) != question.answer;
  };
  parallel_for(notes_.size(), default_thread_count(), [&](size_t index) {
    Evaluation& result = notes_[index].evaluation;
    if (!result.reusable || (!changes.empty() && std::ranges::any_of(result.read, changed)) ||
        std::ranges::any_of(result.questions, answer_differs))
      result = {};
  });
}

void Workspace::remember(size_t news, bool hurried) const {
  if (!cache_.enabled() || (news_ += news) <= (hurried ? notes_.size() / kModulesPerNews : 0)) return;
  news_ = 0;
  std::vector<std::string> packed(notes_.size());
  Cache::Content content{std::vector<Cache::Entry>(notes_.size()), clang_answers_};
  parallel_for(notes_.size(), default_thread_count(), [&](size_t index) {
    Packer packer;
    packer(notes_[index]);
    const Module& module = *project_->modules()[index];
    content.modules[index] = {module.path(), stamps_[index], module.digest().bytes, packed[index] = packer.take()};
  });
  cache_.save(content);
}

const FoundFile* Workspace::find(const std::string& path) const {
  const auto found = std::ranges::lower_bound(found_.files, path, {}, &FoundFile::path);
  return found != found_.files.end() && found->path == path ? &*found : nullptr;
}

const SourceFile* Workspace::source(const std::string& path) const {
  if (const Module* module = project_->find(path)) return &module->source();
  const ConfigFile* config = holds_settings(language_of(path)) ? configs_.candidate(path) : nullptr;
  return config != nullptr ? config->source.get() : cpp_.source(path);
}

std::vector<const FoundFile*> Workspace::checked_files(std::optional<Language> language) const {
  std::vector<const FoundFile*> checked;
  for (const FoundFile& file : found_.files) {
    if (file.checked && (!language || language_of(file.path) == language)) checked.push_back(&file);
  }
  return checked;
}

std::vector<const Module*> Workspace::checked_modules() const {
  std::vector<const Module*> checked;
  for (size_t index = 0; index < files_.size(); ++index) {
    if (files_[index]->checked) checked.push_back(project_->modules()[index].get());
  }
  return checked;
}

void Workspace::replace(const std::vector<std::shared_ptr<const SourceFile>>& changed) {
  std::map<std::string_view, std::shared_ptr<const Module>> by_path;
  for (const auto& source : changed) {
    if (holds_settings(language_of(source->path()))) {
      configs_.replace(source);
    } else if (language_of(source->path()) == Language::Cpp) {
      cpp_.replace(source);
    } else {
      by_path[source->path()] = std::make_shared<Module>(source);
    }
  }
  std::vector<Loaded> loaded;
  for (size_t index = 0; index < notes_.size(); ++index) {
    const std::shared_ptr<const Module>& module = project_->modules()[index];
    const auto fresh = by_path.find(module->path());
    Loaded& one = loaded.emplace_back(Loaded{module, std::move(notes_[index]), stamps_[index]});
    one.file = files_[index];
    if (fresh == by_path.end()) continue;
    one.module = fresh->second;
    one.stamp = {};
    one.changes = one.module->changes_since(module->digest());
    one.cached = false;
    one.notes.forget_text();
  }
  parallel_for(loaded.size(), default_thread_count(), [&](size_t index) {
    loaded[index].notes.ensure_survey(*loaded[index].module, loaded[index].file->settings->analysis,
                                      loaded[index].file->checked);
  });
  index(std::move(loaded));
}

}  // namespace castlint
