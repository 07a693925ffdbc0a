"""What the kernels must do on any device, held against PyTorch's own arithmetic."""

import math
import random

import torch
from worker import kernels

FLOATS = [dtype for dtype in kernels.DTYPES if dtype.is_floating_point]


def bits(tensor):
    return tensor.view(kernels.INTEGER_OF_SIZE[tensor.element_size()])


class KernelChecks:
    device = "cpu"

    def generate(self, pattern, dtype, count, start=0):
        return kernels.generate(pattern, dtype, count, self.device, start)

    def test_every_16_bit_pattern_is_made(self):
        for dtype in (torch.float16, torch.bfloat16):
            made = bits(self.generate("bits", dtype, 1 << 16)).cpu().long() % 65536
            self.assertTrue(torch.equal(made, torch.arange(1 << 16)))
        last = bits(self.generate("bits", torch.float32, 3, (1 << 32) - 3))
        self.assertEqual(last.tolist(), [-3, -2, -1])

    def test_the_edges_are_those_that_pytorch_would_round_to(self):
        whole = [2**power + step for power in (8, 11, 24, 53) for step in range(-1, 4)] + [0, 1, 2]
        signed = [number * sign for number in whole for sign in (1, -1)]
        self.assertEqual(self.generate("edges", torch.int64, 46).tolist(), signed)
        for dtype in FLOATS:
            edges, limits = self.generate("edges", dtype, 64).cpu(), torch.finfo(dtype)
            self.assertEqual(edges[:46].tolist(), torch.tensor(signed, dtype=torch.float64).to(dtype).tolist())
            subnormal = limits.tiny * limits.eps
            special = [subnormal, limits.tiny - subnormal, limits.tiny, 1 - limits.eps / 2, 1 + limits.eps, limits.max]
            self.assertEqual(edges[46:60:2].tolist(), [*special, math.inf])
            self.assertTrue(edges[60:].isnan().all())
            self.assertEqual(math.copysign(1, edges[41]), -1)

    def test_noise_depends_on_the_seed_and_not_on_the_device(self):
        for dtype in kernels.DTYPES:
            made = self.generate("noise", dtype, 100_003, 7).cpu()
            self.assertTrue(torch.equal(made, kernels.generate("noise", dtype, 100_003, "cpu", 7)))
            self.assertFalse(torch.equal(made, self.generate("noise", dtype, 100_003, 8).cpu()))
            if dtype in FLOATS:
                self.assertTrue(made.abs().min() >= 2**-4 and made.abs().max() < 16)

    def test_planted_mismatches_are_counted_and_measured(self):
        draw = random.Random(0)
        for dtype in kernels.DTYPES:
            for count, offset in ((1, 0), (7, 0), (1000, 1), (300_001, 0)):  # an offset breaks the alignment
                a = self.generate("noise", dtype, count + offset)[offset:]
                self.assertEqual(kernels.compare(a, a.clone()).differing, 0)
                b, places = a.clone(), [count - 1, *draw.sample(range(count), min(count, 9))]
                b[places] = self.generate("noise", dtype, count, 1)[places]
                found = kernels.compare(a, b)
                differing = (bits(a) != bits(b)).nonzero().flatten().tolist()
                pairs = list(zip(a[differing].tolist(), b[differing].tolist()))
                with self.subTest(dtype=dtype, count=count):
                    self.assertEqual(
                        (found.differing, found.first), (len(differing), min(differing, default=2**64 - 1))
                    )
                    self.assertEqual(found.absolute, float(max((abs(x - y) for x, y in pairs), default=0)))
                    relative = max((abs(x - y) / abs(x) if x else math.inf for x, y in pairs), default=0)
                    self.assertTrue(math.isclose(found.relative, relative))

    def test_ulps_are_steps_of_nextafter(self):
        for dtype in (torch.bfloat16, torch.float32, torch.float64):
            tiny = torch.finfo(dtype).tiny * torch.finfo(dtype).eps
            a = b = torch.tensor([1.0, -tiny, -3.5], dtype=dtype)
            for _ in range(5):
                b = torch.nextafter(b, torch.full_like(b, math.inf))
            for x, y in zip(a.to(self.device), b.to(self.device)):
                self.assertEqual(kernels.compare(x, y).ulp, 5)

    def test_special_values(self):
        for dtype in FLOATS:
            a = torch.tensor([math.nan, math.nan, math.inf, math.inf, 0.0, 1.0], dtype=dtype, device=self.device)
            b = torch.tensor([math.nan, 1.0, math.inf, -math.inf, -0.0, math.inf], dtype=dtype, device=self.device)
            found = kernels.compare(a, b)
            counts = found.differing, found.first, found.nan_mismatches, found.infinity_mismatches, found.absolute
            self.assertEqual(counts, (4, 1, 1, 2, 0))

    def test_complex_and_strided_tensors(self):
        a = torch.arange(6, device=self.device).reshape(2, 3) * 1j
        self.assertEqual(kernels.compare(a.t(), a.t().contiguous()).differing, 0)
        self.assertEqual(kernels.compare(a, a.conj()).absolute, 10)
