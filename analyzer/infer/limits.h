#pragma once

#include <cstddef>
#include <cstdint>

// The caps of the evaluator. Past one, the answer is "unknown". A step is one expression or statement.
namespace castlint::limits {

inline constexpr size_t kCallDepth = 12;
inline constexpr int kAsideDepth = 16;

// What following calls may cost. A callee is entered only if its own size fits what is left.
struct Allowance {
  int64_t per_call;  // for one call that the root makes, with all that this calls
  int64_t per_root;
};
struct Allowances {
  Allowance special;  // a call that is given something special, or builds a model for it
  Allowance leads;    // a call of code that speaks of something special
  Allowance plain;    // any other call
};
// For a constructor or a setter that is run only to learn what an attribute holds.
inline constexpr Allowances kInConstructors{{2000, 2000}, {400, 400}, {150, 200}};
inline constexpr Allowances kElsewhere{{5000, 20000}, {1500, 3000}, {150, 1500}};
inline constexpr int64_t kStepsPerRoot = 120000;  // after which each loop, `finally` and autocast gets one pass

// A class with this many members, whose constructor sets this many attributes, is constructed once for all its methods.
inline constexpr size_t kLargeClassMembers = 8;
inline constexpr size_t kLargeClassStores = 12;

inline constexpr int kRepeatedLoopDepth = 3;  // deeper loops get one pass, with what they bind unknown
inline constexpr size_t kItems = 64;          // longer sequences keep only a summary of their elements
inline constexpr size_t kSample = 4;
inline constexpr size_t kSubclasses = 6;
inline constexpr size_t kMachines = 7;
inline constexpr size_t kCombinations = 16;  // of the options of an op's operands

}  // namespace castlint::limits
