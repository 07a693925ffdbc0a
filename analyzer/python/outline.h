#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "analyzer/source/span.h"

namespace castlint {

// A set of identifiers, kept as hashes: it may hold a name that was never added, but never loses one.
class NameSet {
 public:
  static uint32_t hash(std::string_view name) {
    uint32_t state = 2166136261U;
    for (const char c : name) state = (state ^ static_cast<unsigned char>(c)) * 16777619U;
    return state;
  }

  void add(std::string_view name) { hashes_.push_back(hash(name)); }
  // Must follow the last `add`.
  void seal();
  bool has(std::string_view name) const { return has(hash(name)); }
  bool has(uint32_t hashed) const { return std::binary_search(hashes_.begin(), hashes_.end(), hashed); }
  const std::vector<uint32_t>& hashes() const { return hashes_; }

 private:
  std::vector<uint32_t> hashes_;
};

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
};

struct Outline {
  std::vector<Unit> units;  // in source order
  std::vector<ImportedName> imports;
  std::vector<uint32_t> star_imports;  // the units that hold one
  NameSet declared_global;
  NameSet foreign_stores;     // attributes assigned on anything but `self`
  bool uses_globals = false;  // it calls `globals()`, and so may read or rebind any of its names
  char quote = '"';           // the one that most of its strings use
};

// Finds the units of a file, and what each mentions, in one pass over its tokens.
Outline scan_outline(std::string_view text);

}  // namespace castlint
