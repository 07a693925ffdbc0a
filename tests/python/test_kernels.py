"""The kernels on the host."""

import ctypes
import mmap
import unittest

import kernel_checks
import torch
from support import KERNELS
from worker import kernels


class Host(kernel_checks.KernelChecks, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        kernels.load(KERNELS, cuda=False)

    def test_indices_have_64_bits(self):
        # Private pages that are never written take no memory.
        count = (1 << 32) + 40
        a, b = (torch.frombuffer(mmap.mmap(-1, count, flags=mmap.MAP_PRIVATE), dtype=torch.uint8) for _ in "ab")
        b[count - 20] = 1
        self.assertEqual(kernels.compare(a, b).first, count - 20)

    def test_a_failing_cuda_call_is_reported(self):
        if kernels.device_problem:
            self.skipTest(kernels.device_problem)
        with self.assertRaisesRegex(RuntimeError, "fill_device failed: .+"):
            kernels.call("fill_device", None, ctypes.c_uint64(0), 0, 0, ctypes.c_uint64(0), 999, None)
