#pragma once

#include "analyzer/models/models.h"

namespace castlint::models {

// A tensor or a number in one of an op's slots. It is no union.
struct Given {
  Argument argument;
  uint8_t slot = 0;
};

// devices.cpp
// Gives an op's result its device, and notes in the event when a tensor is on the wrong one.
void place_result(Event& event, std::span<const Given> given, Facts& result);

// refusals.cpp
// Notes in the event when the op refuses a dtype on `device`, or for an unknown one on both the CPU and CUDA.
void check_dtypes(Event& event, std::span<const Given> given, DeviceKind device);

// promotion.cpp
Autocasts autocast_effect(const OpInfo& op, const Autocast& autocast, DeviceKind device);
// The dtype that the op computes in under the current autocast, who chose it, and the device.
Placement combine_operands(Interpreter& ev, const Event& event, const Facts& where);

// shaping.cpp
// The rank of an op's result.
Rank result_rank(Interpreter& ev, const OpInfo& op, Arguments arguments, Arguments operands);

// The argument for the op's parameter of this name.
ValueRef op_argument(const OpInfo& op, Arguments arguments, std::string_view name);

}  // namespace castlint::models
