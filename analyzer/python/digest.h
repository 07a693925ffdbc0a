#pragma once

#include <memory>

#include "analyzer/python/name_table.h"
#include "analyzer/python/outline.h"

namespace castlint {

// What the project's index needs of a module, so that one which has not changed need not be read.
struct Digest {
  struct ClassHeader {
    uint32_t unit = 0;
    uint32_t end = 0;  // one past the last unit of its body
    uint32_t name = 0;
    NameSet mentions;
    CASTLINT_PACKED(unit, end, name, mentions)
  };

  uint64_t content = 0;  // a hash of its text
  // A hash of all that the evaluator may learn without asking for a unit. Most edits inside a function leave it as it
  // is.
  uint64_t shape = 0;
  std::string_view unit_contents;  // a hash of the text of each
  std::vector<ImportedName> imports;
  std::vector<ClassHeader> classes;
  NameTable mentions;
  NameTable quoted;
  NameSet binds;    // at its top level
  NameSet defines;  // those of them that are functions or classes
  NameSet listed;   // in `__all__`; empty without one
  NameSet declared_global;
  NameSet foreign_stores;
  bool uses_globals = false;
  bool has_star_import = false;
  CASTLINT_PACKED(content, shape, unit_contents, imports, classes, mentions, quoted, binds, defines, listed,
                  declared_global, foreign_stores, uses_globals, has_star_import)

  // What the views point into.
  std::shared_ptr<const std::string> storage;
  std::string_view bytes;

  size_t unit_count() const { return unit_contents.size() / sizeof content; }
  std::string_view unit_content(size_t index) const {
    return unit_contents.substr(index * sizeof content, sizeof content);
  }

  static Digest of(const Outline& outline, std::string_view text);
  static Digest unpack(std::string_view bytes, std::shared_ptr<const std::string> storage);
};

}  // namespace castlint
