#pragma once

#include "analyzer/infer/event.h"

// What rules ask of the code around a place.
namespace castlint {

// Whether a branch or a conditional expression around `site`, or an earlier test in its function, mentions one of these
// words.
bool is_under_test_of(Site site, std::string_view subjects);
// Likewise for a test that reads this variable, and is no assertion.
bool is_under_test_of_name(Site site, std::string_view name);
// Whether `site` stands in the body of a `try`, or in one of its handlers.
bool is_in_try(Site site);
// The parameter of this name, if the function around `site` has one and never reads it.
const Node* unread_parameter(Site site, std::string_view name);

}  // namespace castlint
