#pragma once

#include "analyzer/models/models.h"

namespace castlint::models {

// A tensor or a number in one of an op's slots. It is no union.
struct Given {
  Argument argument;
  uint8_t slot = 0;
};

// ops.cpp
ValueRef apply_row(Interpreter& ev, const OpInfo& op, Arguments arguments, Site site, const Event* call);

// contents.cpp
// Notes which memory of a legacy constructor the op reads, fills or passes on.
void track_memory(Values& values, Event& event, Facts& result);
// Keeps what the rules about half precision need beyond the dtype.
void follow_precision(Interpreter& ev, Event& event, Facts& result, const Value& input);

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

// doubts.cpp
// `guard` holds for the combination of operands that is refused.
bool is_doubtful(Interpreter& ev, const Event& refused, const Guard& guard);

}  // namespace castlint::models
