#pragma once

#include <algorithm>
#include <cstdint>

namespace castlint {

// How far a fact can be trusted, from the most to the least. `rules/verdict.cpp` says what each allows.
enum class Certainty : uint8_t {
  Proved,    // it holds for every caller
  Evidence,  // the code provides for it, as an annotation or a public attribute does; other callers may differ
  StandIn,   // castlint put it in the place of what a library's users choose
  Lost,      // a condition that it rests on was forgotten, so it may not be possible at all
};

inline Certainty weakest(Certainty a, Certainty b) { return std::max(a, b); }
inline Certainty evidence_if(bool unproved) { return unproved ? Certainty::Evidence : Certainty::Proved; }
inline Certainty lost_if(bool lost) { return lost ? Certainty::Lost : Certainty::Proved; }

}  // namespace castlint
