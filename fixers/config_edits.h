#pragma once

#include <memory>

#include "analyzer/config/config_node.h"
#include "fixers/fix.h"

// Fixes of settings, in a file or a Python dict, that keep comments and layout. Null where an entry cannot be edited.
namespace castlint {

std::shared_ptr<Fix> replace_value(const ConfigNode& entry, std::string text);
// In the spelling of the entry's language.
std::shared_ptr<Fix> replace_with_bool(const ConfigNode& entry, bool value);
std::shared_ptr<Fix> remove_entry(const ConfigNode& entry);

}  // namespace castlint
