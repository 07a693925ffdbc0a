#include "analyzer/cpp/call_graph.h"

#include <algorithm>

#include "analyzer/cpp/text_scan.h"
#include "base/text.h"

namespace castlint {
namespace {

bool sets_device(const CppFunction& function) {
  return std::ranges::any_of(function.words, [](const std::string& word) {
    const std::string name = replace_all(lowercase(word), "_", "");
    return contains(name, "guard") || contains(name, "setdevice");
  });
}

}  // namespace

CallGraph::CallGraph(const std::vector<const SourceFile*>& files) {
  for (const SourceFile* file : files) {
    for (const CppFunction& function : outlines_.emplace(file, outline_of(*file)).first->second.functions) {
      if (!function.on_device) by_name_.emplace(function.spelling(), &function);
    }
  }
  for (const SourceFile* file : files) {
    for (const CppBinding& binding : outline(*file).bindings) {
      for (const CppFunction* function : named(binding.function, *file)) entries_.push_back({&binding, function});
    }
  }
  for (const auto& [name, function] : by_name_) {
    std::ranges::copy_if(function->words, std::inserter(used_, used_.end()),
                         [&](const std::string& word) { return by_name_.contains(word); });
  }
  for (const Entry& entry : entries_) {
    const bool given_tensors = contains(entry.function->file->text(entry.function->parameters), "Tensor");
    if (!given_tensors && !speaks_of_torch(entry.function->file->text())) continue;
    follow(*entry.function, [&](const CppFunction& reached) { return called_.insert(&reached).second; });
    if (!given_tensors) continue;
    follow(*entry.function, [&](const CppFunction& reached) {
      return !sets_device(reached) && unguarded_.emplace(&reached, &entry).second;
    });
  }
}

bool CallGraph::defines_macro(std::string_view name) const {
  return std::ranges::any_of(outlines_, [&](const auto& one) { return one.second.macros.contains(name); });
}

std::vector<const CppFunction*> CallGraph::named(std::string_view name, const SourceFile& from) const {
  constexpr size_t kMostNamesakes = 64;
  std::vector<const CppFunction*> nearest;
  size_t best = 0;
  size_t seen = 0;
  for (auto [one, end] = by_name_.equal_range(name); one != end && seen++ < kMostNamesakes; ++one) {
    const std::string& path = one->second->file->path();
    const size_t shared = std::ranges::mismatch(path, from.path()).in1 - path.begin();
    const size_t nearness = one->second->file == &from ? path.size() : path.rfind('/', shared - 1);
    if (nearness > best) nearest.clear(), best = nearness;
    if (nearness == best) nearest.push_back(one->second);
  }
  return nearest;
}

void CallGraph::follow(const CppFunction& from, FunctionRef<bool(const CppFunction&)> visit) const {
  std::set<const CppFunction*> seen{&from};
  std::vector<const CppFunction*> found{&from};
  for (size_t next = 0; next < found.size(); ++next) {
    const CppFunction& function = *found[next];
    if (!visit(function)) continue;
    for (const std::string& word : function.words) {
      // Members of tensors and containers share their names with too much.
      if (word.size() < 5) continue;
      for (const CppFunction* callee : named(word, *function.file)) {
        if (seen.insert(callee).second) found.push_back(callee);
      }
    }
  }
}

}  // namespace castlint
