#pragma once

#include <map>

#include "analyzer/cpp/functions.h"
#include "base/function_ref.h"

namespace castlint {

// The functions of all of a project's C++ files. A name means the function of its own file, else those nearest to it.
class CallGraph {
 public:
  explicit CallGraph(const std::vector<const SourceFile*>& files);

  const CppOutline& outline(const SourceFile& file) const { return outlines_.at(&file); }
  bool defines_macro(std::string_view name) const;

  // A function that Python can call.
  struct Entry {
    const CppBinding* binding;
    const CppFunction* function;
  };
  const std::vector<Entry>& entries() const { return entries_; }
  bool is_called_from_python(const CppFunction& function) const { return called_.contains(&function); }
  bool is_used(const CppFunction& function) const { return used_.contains(function.spelling()); }
  // An entry that takes tensors, and leads to `function` with nothing on the way that sets the GPU; else null.
  const Entry* unguarded_entry(const CppFunction& function) const {
    const auto found = unguarded_.find(&function);
    return found != unguarded_.end() ? found->second : nullptr;
  }
  // Calls `visit` once for `from` and for each host function that it leads to, and goes no further where that says
  // false.
  void follow(const CppFunction& from, FunctionRef<bool(const CppFunction&)> visit) const;

 private:
  std::vector<const CppFunction*> named(std::string_view name, const SourceFile& from) const;

  std::map<const SourceFile*, CppOutline> outlines_;
  std::multimap<std::string_view, const CppFunction*> by_name_;
  std::vector<Entry> entries_;
  std::set<std::string_view> used_;  // the names of functions that others mention
  std::set<const CppFunction*> called_;
  std::map<const CppFunction*, const Entry*> unguarded_;
};

}  // namespace castlint
