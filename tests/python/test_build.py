"""Parts of the build that depend on what a machine has."""

import os
import subprocess
import unittest

from support import SOURCE, project

REFUSING_NVCC = """#!/bin/sh
case $1 in
  --list-gpu-code) echo sm_90 ;;
  --version) printf 'nvcc: NVIDIA (R) Cuda compiler driver\\nCuda compilation tools, release 12.1, V12.1.105\\n' ;;
  *) echo 'error: unsupported GNU version!' >&2 && exit 1 ;;
esac
"""


class Build(unittest.TestCase):
    def test_an_nvcc_that_cannot_compile_costs_only_the_kernels(self):
        lists = f'cmake_minimum_required(VERSION 3.22)\nproject(probe CXX)\ninclude("{SOURCE}/cmake/Kernels.cmake")\n'
        files = {"CMakeLists.txt": lists, "gpu_validate/kernels/host.cpp": "", "cuda/bin/nvcc": REFUSING_NVCC}
        with project(files) as root:
            (root / "cuda/bin/nvcc").chmod(0o755)
            environment = {**os.environ, "CUDA_HOME": str(root / "cuda")}
            environment.pop("CUDACXX", None)
            command = ["cmake", "-G", "Ninja", "-S", root, "-B", root / "build", "-DCASTLINT_WITH_CUDA=ON"]
            result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("Without an nvcc that works", result.stdout)
