#!/usr/bin/env bash
# Requires an installed castlint to lint and fix Python and C++, and with a second argument, a Python, to validate.
set -euo pipefail
castlint=$1
prefix=$(dirname "$(realpath "$(command -v "$castlint")")")/..
notices=$(find "$prefix"/share/doc/castlint "$prefix"/lib*/python*/site-packages/castlint-*.dist-info \
  -name THIRD-PARTY-NOTICES -print -quit 2>/dev/null) || true
grep -q 'Apache License' "$(dirname "$notices")/LICENSE"
for library in tree-sitter fmt libyaml mimalloc LLVM; do grep -qx "== $library ==" "$notices"; done
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
printf 'import torch\nx = torch.LongTensor([1])\n' > a.py
printf '#include <ATen/ATen.h>\nbool f(at::Tensor x) { return x.type().is_cuda(); }\n' > a.cpp
[[ -z ${2:-} ]] || "$castlint" check --fix --validate required --python "$2" a.py
"$castlint" check --fix --validate off
grep -q 'torch.tensor(\[1\]' a.py
grep -q 'x.is_cuda()' a.cpp
