#pragma once

#include <string>
#include <vector>

#include "analyzer/source/source_file.h"

namespace castlint {

// A value in a JSON, YAML or TOML file or in a Python dict, with where it is written.
struct ConfigNode {
  enum class Type : uint8_t { Unknown, Null, Bool, Number, String, Map, List };

  Type type = Type::Unknown;
  std::string key{};
  std::string text{};  // of a scalar
  bool truth = false;
  Location key_at{};  // without a file where it is not written out
  Location at{};
  bool complete = true;       // a map has no entries but these
  bool editable = false;      // it is written once, as `key` and value side by side
  bool in_braces = false;     // commas separate it from its neighbours
  uint32_t previous_end = 0;  // of the entry before it, or 0
  std::vector<ConfigNode> children{};

  // The last entry with this key, or null.
  const ConfigNode* find(std::string_view wanted) const {
    for (auto child = children.rbegin(); type == Type::Map && child != children.rend(); ++child) {
      if (child->key == wanted) return &*child;
    }
    return nullptr;
  }
  // The same, or a value of unknown type and without children.
  const ConfigNode& operator[](std::string_view wanted) const {
    static const ConfigNode kAbsent;
    const ConfigNode* found = find(wanted);
    return found != nullptr ? *found : kAbsent;
  }
  bool is(bool value) const { return type == Type::Bool && truth == value; }
  // Key and value, when they are side by side.
  Location entry() const {
    return editable ? Location{at.file, {key_at.span.begin, at.span.end}} : at.file != nullptr ? at : key_at;
  }
};

}  // namespace castlint
