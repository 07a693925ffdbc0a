#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/python/module.h"

namespace castlint {

// Every place in a module where one variable is bound or read.
struct References {
  std::vector<const Node*> bindings;
  std::vector<const Node*> uses;
};

// Of the variable that the Name `name` stands for. Nothing when code that may mention it does not parse.
std::optional<References> find_references(const Module& module, const Node& name);

// The Names that bind `name` as it would be looked up at `place`: in the nearest function that has it, else the module.
std::vector<const Node*> bindings_visible_at(const Module& module, const Node& place, std::string_view name);

// The dotted path of a name or attribute chain whose first name is bound only by one import; else empty.
std::string imported_path(const Module& module, const Node& expression);

// Whether a Name with this text stands anywhere in the module, as opposed to an attribute or a keyword.
bool has_name(const Module& module, std::string_view name);

// Evaluating it does nothing but look something up, so it may be written twice.
bool is_pure(const Node& expression);
// It can stand before a dot without parentheses.
bool is_primary(const Node& expression);
// Numbers, strings, True, False and None, alone or in lists and tuples.
bool is_literal(const Node& expression);
// The statement that `node` is part of.
const Node& statement_of(const Node& node);

}  // namespace castlint
