#pragma once

#include "rules/report.h"

// Which tensors lie on the CPU because nobody chose, and which code is meant to run there.
namespace castlint {

bool is_made_by_default(const Event* maker);
// Whether the module's path within the project holds one of these words.
bool lies_under(const Module& module, std::string_view folders, const Context& context);
// Tests, datasets and exports are given what lies on the CPU.
bool is_cpu_code(const Context& context);
// In an application, a function's arguments lie where its own callers put them. They are taken to be on a GPU only if
// it belongs to a module, or reads the device of a variable.
bool may_be_given_host_tensors(const Event& op, const Context& context);
// Modules are built on the CPU: by their constructors, and by the methods that those call.
bool is_building(const Event& op);
// Whether the root, on any path, moves the tensor or the module that is made at `made`.
bool is_ever_moved(Site made, const Context& context);
// A program that runs its model on the CPU has settled the question, and so has a caller that passes CPU tensors. Their
// ops withdraw the reports on the tensors that they meet.
void check_callers(const Event& op, Context& context);

}  // namespace castlint
