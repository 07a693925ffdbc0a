#pragma once

#include <vector>

#include "rules/rule.h"

// The errors of PyTorch that rules predict, from messages.tsv. In each, "…" stands for any text.
namespace castlint {

std::vector<std::string_view> messages_of(const Rule& rule);
// The rules with a message that `text` holds, or is a few words of.
std::vector<const Rule*> rules_predicting(std::string_view text);

}  // namespace castlint
