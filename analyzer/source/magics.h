#pragma once

#include <string>
#include <string_view>

namespace castlint {

// Turns a notebook cell into Python, line for line. A magic or shell line becomes a call that mentions the same names
// and binds the same targets, so that no fix removes what it uses; one that may bind other names becomes a call of
// `exec`. Its own text follows in a marked comment.
std::string mask_magics(std::string_view cell);
std::string unmask_magics(std::string_view python);

}  // namespace castlint
