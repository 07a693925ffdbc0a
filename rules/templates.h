#pragma once

#include <string>
#include <vector>

#include "rules/report.h"

// What rules build their rewrites from.
namespace castlint {

// As people write it: `torch.float32`, `torch.long`.
std::string dtype_source(Dtype dtype);

// A hole for an argument, with operands of these kinds, or the literal that it is when `use_literal`.
std::string hole(Rewrite& rewrite, Site site, const Node& node, std::string_view kinds, bool use_literal = false);
// A hole for a tensor, of its dtype when that is known.
std::string tensor_hole(Rewrite& rewrite, const Argument& tensor);
// The placeholder, in parentheses when its expression could not stand before a dot.
std::string as_receiver(const std::string& placeholder, Site site, const Node& node);
// `test`, which may hold `and` or `or`, in parentheses when it would not bind as tightly as `replaced` did.
std::string as_condition(std::string test, const Node& replaced);

std::string call_source(std::string_view callee, const std::vector<std::string>& arguments);

// Makes `rewrite` add a keyword argument to the call of a factory of constants. False for any other call.
bool add_keyword(Rewrite& rewrite, const Event& call, std::string_view keyword);

// Whether a value is a tensor, and how sure that is.
enum class Proof : uint8_t { None, Evidence, Proved };
Proof tensor_proof(ValueRef value, const Context& context);

}  // namespace castlint
