#pragma once

#include <set>
#include <string>
#include <vector>

#include "analyzer/source/source_file.h"

// The functions of a C++ file and what they call, read from its text, so that they can be joined across files by name.
namespace castlint {

struct CppLaunch {
  Span kernel;                   // from its name to the end of `>>>`
  std::vector<Span> settings{};  // between `<<<` and `>>>`
  Span arguments{};
};

struct CppFunction {
  const SourceFile* file = nullptr;
  Span name{};
  Span parameters{};
  Span body{};  // inside its braces
  bool on_device = false;
  std::set<std::string, std::less<>> words{};  // of its body
  std::vector<CppLaunch> launches{};

  std::string_view spelling() const { return file->text(name); }
  // The names of its parameters, each empty unless it is one tensor.
  std::vector<std::string> tensor_parameters() const;
};

// `m.def("name", &function)`, or `m.impl` likewise.
struct CppBinding {
  std::string python_name;
  std::string function;
  Location place;  // of the Python name
};

struct CppOutline {
  std::string masked;  // the text without comments and literals
  std::vector<CppFunction> functions{};
  std::vector<CppBinding> bindings{};
  std::set<std::string, std::less<>> macros{};  // that it defines
};
CppOutline outline_of(const SourceFile& file);

// Each name in this part of a text.
std::vector<Span> names_in(std::string_view text, Span part);
// What stands between the commas of a list, where `at` is just inside its opening bracket. The last ends at the closing
// one.
std::vector<Span> items_from(std::string_view masked, uint32_t at);

}  // namespace castlint
