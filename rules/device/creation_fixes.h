#pragma once

#include "rules/device/stranded.h"

// Corrective rewrites of the place where a stranded tensor is made. There are none if some op needs it on the CPU.
namespace castlint {

// Adds `device=x.device`, for a tensor `x` in scope that lies where the one that `op` meets does.
std::optional<Proposal> make_beside_neighbour(const Stranded& stranded, const Event& op, const Context& context);

// Turns `self.table = ...` into a buffer that is left out of the state dict, so that old checkpoints still load.
std::optional<Proposal> keep_as_buffer(const Stranded& stranded, const Context& context);

}  // namespace castlint
