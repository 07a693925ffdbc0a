#pragma once

#include "analyzer/python/module.h"

// Code that looks at PyTorch itself, and so would notice a change of API that other code would not.
namespace castlint {

// It asks which release it runs on, or whether that has some feature.
bool tests_torch_version(const Module& module);

// It does something with a class of `torch.cuda.amp` other than call it, so it may test for that class.
bool holds_legacy_amp_class(const Module& module);

}  // namespace castlint
