#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace castlint {

// XXH3, whose values never change: baseline files hold them.
uint64_t hash_of(std::string_view bytes, uint64_t seed = 0);
std::string hex_hash(std::string_view bytes);

}  // namespace castlint
