#pragma once

#include "analyzer/python/module.h"

namespace castlint {

// How a word is used where it stands: one way, and one kind of owner.
enum Usage : uint32_t {
  kCalled = 1,
  kPassed = 2,  // in any other way that lets its value go somewhere
  kAnnotation = 4,
  kTested = 8,  // as the class in `isinstance`
  kBase = 16,   // of a class
  kAnyWay = kCalled | kPassed | kAnnotation | kTested | kBase,
  kBare = 32,       // a name that is not local
  kOnSelf = 64,     // an attribute of `self`, `cls` or `super()`
  kOnGlobal = 128,  // an attribute of something that is not local, such as a module
  kOnOther = 256,
};

uint32_t way_of(const Node& word);
// The way and the owner of a Name or Attribute; 0 where it is bound. A Name whose scope is not resolved counts as
// kBare.
uint32_t usage_of(const Node& word);

// In a unit that is a statement: the names that are bound by the assignment, loop or definition around the word.
std::vector<uint32_t> keepers(const Node& word);

struct WordUse {
  uint32_t unit;
  uint32_t usage;
  uint32_t kept_in;  // one of `keepers`, or 0
  bool operator==(const WordUse&) const = default;
};
std::vector<WordUse> uses_of(const Module& module, uint32_t name);

}  // namespace castlint
