#pragma once

#include "analyzer/models/models.h"

namespace castlint::models {

struct Combined {
  Placement placement;  // the dtype that the op computes in, who chose it, and the device
  bool conflict = false;
};

// Combines operands, none of them a union, as the op and the current autocast do.
Combined combine_operands(Interpreter& ev, const OpInfo& op, Arguments given, const Event& event, const Facts& where);

// The rank of an op's result.
Rank result_rank(Interpreter& ev, const OpInfo& op, Arguments arguments, Arguments operands);

// The argument for the op's parameter of this name.
ValueRef op_argument(const OpInfo& op, Arguments arguments, std::string_view name);

}  // namespace castlint::models
