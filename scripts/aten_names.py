"""Print the names in ATen that give tensors, read from the headers of the installed PyTorch.

The output is analyzer/cpp/clang/model/names.txt.
"""

import re
from pathlib import Path

from torch.utils.cpp_extension import include_paths

RESULT = r"(?:const )?(?:::std::(tuple|vector)<[^(\n]*Tensor[^(\n]*>|(?:at::)?Tensor)\s*&?\s*"
METHOD = re.compile(rf"^  (?:inline )?{RESULT}(\w+)\(", re.MULTILINE)
FUNCTION = re.compile(rf"^inline {RESULT}(\w+)\(", re.MULTILINE)
# The model declares these itself.
OWN = {"data", "from_blob", "tensor", "wrap_tensor_impl", "unsafeGetTensorImpl"}


def names() -> str:
    aten = next(Path(folder, "ATen") for folder in include_paths() if Path(folder, "ATen").is_dir())
    rows: dict[tuple[str, str], str] = {}
    functions = [
        path for path in (aten / "ops").glob("*.h") if not re.search(r"_(ops|native|meta|dispatch)$", path.stem)
    ]
    for scope, pattern, paths in (("method", METHOD, [aten / "core/TensorBody.h"]), ("function", FUNCTION, functions)):
        for path in paths:
            for holder, name in pattern.findall(path.read_text()):
                internal = name.startswith("_") or name.endswith(("_symint", "_outf")) or "_backward" in name
                if not internal and name not in OWN:
                    rows.setdefault((scope, name), "Tensors" if holder == "vector" else "Tensor")
    return "".join(f"{scope} {result} {name}\n" for (scope, name), result in sorted(rows.items()))


if __name__ == "__main__":
    print(names(), end="")
