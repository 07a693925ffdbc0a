#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace castlint {

// Declarations that stand in for ATen, c10d, CUDA and the standard library. Of ATen's thousands of names, only those
// that occur in `texts` are declared.
std::string model_for(const std::vector<std::string_view>& texts);

}  // namespace castlint
