#pragma once

#include "analyzer/python/module.h"

// The ways in which code reads a variable without a Name for it.
namespace castlint {

// It calls `globals`, `eval` or the like, or gets hold of itself as an object.
bool looks_names_up(const Module& module);
bool looks_locals_up(const Module& module, const Unit& unit);

// Whether `name` stands in text that may be run or looked up: a doctest, a type comment, or a string that is not prose,
// such as an annotation or an item of `__all__`.
bool is_used_in_text(const Module& module, std::string_view name);
bool is_used_in_text(const Module& module, const Unit& unit, std::string_view name);

}  // namespace castlint
