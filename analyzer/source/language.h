#pragma once

#include <cstdint>
#include <string_view>

namespace castlint {

enum class Language : uint8_t { Other, Python, Notebook, Config, Cpp };

// By the file's extension, in any case.
Language language_of(std::string_view path);

}  // namespace castlint
