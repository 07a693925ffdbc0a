#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "analyzer/python/name_set.h"
#include "analyzer/source/span.h"

namespace castlint {

struct SyntaxProblem {
  uint32_t offset = 0;
  std::string_view message;

  explicit operator bool() const { return !message.empty(); }
};

enum class UnitKind : uint8_t { Statement, Function, Class };

// A piece of a file that parses alone: a statement of the module, or of a class. A class's unit is its header, and
// its members are the units that name it as their parent.
struct Unit {
  UnitKind kind = UnitKind::Statement;
  bool has_members = false;
  bool suspect = false;  // its tokens do not look like Python, so it is worth parsing just to say so
  int32_t parent = -1;
  Span span;
  std::string_view name;
  NameSet mentions;       // every identifier, and the last word of each short string that looks like a type name
  NameSet binds;          // at least the names that it may bind or delete in its own namespace
  NameSet stores;         // attributes that it assigns
  SyntaxProblem problem;  // set when it must not be given to the parser
};

// `from module import name`, or `import module` when the name is empty.
struct ImportedName {
  std::string_view module;
  std::string_view name;
  std::string_view alias{};
  CASTLINT_PACKED(module, name, alias)
};

struct Outline {
  Outline() = default;
  Outline(Outline&&) = default;
  Outline& operator=(Outline&&) = default;

  std::array<std::vector<uint32_t>, 7> names;  // what its sets are views of
  std::vector<Unit> units;                     // in source order
  std::vector<ImportedName> imports;
  std::vector<uint32_t> star_imports;  // the units that hold one
  NameSet mentions;                    // of all units
  NameSet quoted;  // the words of strings that may name a module or what it holds: paths, and code with an import
  NameSet declared_global;
  NameSet foreign_stores;     // attributes assigned on anything but `self`
  bool uses_globals = false;  // it calls `globals()`, and so may read or rebind any of its names
  char quote = '"';           // the one that most of its strings use
};

// Finds the units of a file, and what each mentions, in one pass over its tokens.
Outline scan_outline(std::string_view text);

}  // namespace castlint
