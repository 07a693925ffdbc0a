#pragma once

#include "analyzer/config/config_node.h"

namespace castlint {

// Reads the first document of a YAML file, or JSON with the comments and optional commas that DeepSpeed allows.
// Throws Error, with the line and the cause, for anything else. The tree points into `source`.
// A shell script gives a list of those of its heredocs that are JSON objects.
ConfigNode parse_config(const SourceFile& source);

}  // namespace castlint
