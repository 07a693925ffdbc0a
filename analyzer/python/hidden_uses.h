#pragma once

#include "analyzer/python/module.h"

// The ways in which code reads a variable without a Name for it.
namespace castlint {

// It calls `globals`, `eval` or the like, or gets hold of itself as an object.
bool looks_names_up(const Module& module);
bool looks_locals_up(const Module& module, const Unit& unit);
// It gets a module for a name that is computed.
bool imports_by_text(const Module& module);
// The last words of the objects whose attributes it lists, or reads by a computed name; sorted.
std::vector<std::string_view> searched_objects(const Module& module);
bool searches_self(const Module& module, const Unit& method);

// Whether `name` stands in text that may be run or looked up: a doctest, a type comment, or a string that is not prose,
// such as an annotation or an item of `__all__`.
bool is_used_in_text(const Module& module, std::string_view name);
bool is_used_in_text(const Module& module, const Unit& unit, std::string_view name);

}  // namespace castlint
