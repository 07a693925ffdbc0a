#pragma once

#include <cstddef>
#include <cstdint>

// The caps of the evaluator. Past one, the answer is "unknown". A step is one expression or statement.
namespace castlint::limits {

inline constexpr size_t kCallDepth = 12;
inline constexpr int kAsideDepth = 16;
inline constexpr int64_t kStepsPerCall = 5000;      // for each call that a root makes, with all that it calls
inline constexpr int64_t kStepsPerPlainCall = 600;  // likewise, from a definition that never speaks of precision
inline constexpr int64_t kStepsPerBlindCall = 300;  // for a call that is given nothing that the callee's own root lacks
inline constexpr int64_t kStepsPerRoot = 30000;     // after which each further call gets only
inline constexpr int64_t kStepsPerLateCall = 200;
inline constexpr int kRepeatedLoopDepth = 3;  // deeper loops get one pass, with what they bind unknown
inline constexpr size_t kItems = 64;          // longer sequences keep only a summary of their elements
inline constexpr size_t kSubclasses = 6;
inline constexpr size_t kMachines = 7;
inline constexpr size_t kCombinations = 16;  // of the options of an op's operands

}  // namespace castlint::limits
