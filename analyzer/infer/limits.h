#pragma once

#include <cstddef>
#include <cstdint>

// The caps of the evaluator. Past one, the answer is "unknown". A step is one expression or statement.
namespace castlint::limits {

// For each call that a root makes, with all that this calls. Past it, no further call is entered.
inline constexpr int64_t kStepsPerCall = 15000;
// A function that takes no more is followed even where it has no fact to give, for the constants that it passes on.
inline constexpr int64_t kStepsOfSummary = 40;
inline constexpr int kPartsOfSignature = 200;  // a call that is given more is not remembered
// A function that has once taken more has its calls remembered.
inline constexpr int64_t kStepsOfRememberedCall = 30;
inline constexpr int kFactDepth = 3;  // how far into objects and containers a fact is looked for
// An emergency stop: past it a root follows no call, and each loop, `finally` and autocast gets one pass.
inline constexpr int64_t kStepsPerRoot = 100000;
// Likewise for what is run only to look something up, such as a global or the attributes of a class's instances.
inline constexpr int64_t kStepsPerDetour = 15000;
inline constexpr size_t kCallDepth = 40;
inline constexpr int kRecursion = 4;     // calls of one function that run at once
inline constexpr int kDetourDepth = 16;  // imported names that wait for one another

// When the evaluators of a module hold more between two roots, the largest is replaced.
inline constexpr size_t kBytesPerModule = size_t{40} << 20;

inline constexpr int kRepeatedLoopDepth = 3;  // deeper loops get one pass, with what they bind unknown
inline constexpr size_t kUnrolled = 8;        // a loop over this many known items, or fewer, takes each in turn
inline constexpr size_t kItems = 64;          // longer sequences keep only a summary of their elements
inline constexpr size_t kSample = 4;
inline constexpr size_t kSubclasses = 6;
inline constexpr size_t kMachines = 7;
inline constexpr size_t kRecordedSteps = 4000;  // of training; a root with more is not played back
inline constexpr size_t kCombinations = 16;     // of the options of an op's operands

}  // namespace castlint::limits
