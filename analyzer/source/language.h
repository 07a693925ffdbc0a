#pragma once

#include <cstdint>
#include <string_view>

namespace castlint {

enum class Language : uint8_t { Other, Python, Notebook, Config, Shell, Cpp };

// By the file's extension, in any case.
Language language_of(std::string_view path);
// Whether its files are read only for the settings in them.
inline bool holds_settings(Language language) { return language == Language::Config || language == Language::Shell; }
// A script with no extension is taken for Python.
inline bool is_python(Language language) { return !holds_settings(language) && language != Language::Cpp; }

}  // namespace castlint
