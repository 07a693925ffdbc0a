#pragma once

#include "rules/device/stranded.h"

// Corrective rewrites that bring a tensor or a module to the device where it is needed.
namespace castlint {

// Moves a model where it is built, or a tensor where it is used, or gives layers a container that their module knows.
std::optional<Proposal> bring_along(const Stranded& stranded, const Event& op, const Context& context);

// Takes the refused operand of an op out of the autograd graph, off the GPU, or both.
std::optional<Proposal> bring_to_host(const Event& op);

}  // namespace castlint
