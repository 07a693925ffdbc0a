"""What only a GPU can show. Without one, all of it is skipped."""

import json
import sys
import unittest

import kernel_checks
import torch
from support import KERNELS, case_files, castlint, project
from worker import kernels
from worker.judge import judge

GPUS = torch.cuda.device_count() if torch.cuda.is_available() else 0


@unittest.skipUnless(GPUS, "there is no GPU")
class Device(kernel_checks.KernelChecks, unittest.TestCase):
    device = "cuda"

    @classmethod
    def setUpClass(cls):
        kernels.load(KERNELS, cuda=True)

    def judge(self, after, **more):
        holes = {"a": {"kinds": ["tensor"], "pure": True}}
        return judge({"before": "$a.type(torch.cuda.HalfTensor)", "after": after, "holes": holes, **more}, GPUS)

    def test_the_kernels_run_on_the_device(self):
        self.assertEqual(kernels.device_problem, "")

    def test_indices_have_64_bits(self):
        count = (1 << 32) + 40
        if torch.cuda.mem_get_info()[0] < 2.1 * count:
            self.skipTest("it needs 9 GB")
        a = self.generate("noise", torch.uint8, count)
        b = a.clone()
        b[count - 20] += 1
        self.assertEqual(kernels.compare(a, b).first, count - 20)

    def test_the_kernels_wait_for_the_current_stream(self):
        with torch.cuda.stream(torch.cuda.Stream()):
            a = torch.zeros(1000, device="cuda")
            b = a.clone()
            torch.cuda._sleep(100_000_000)
            b[5] = 1
            self.assertEqual(kernels.compare(a, b).first, 5)

    def test_the_cuda_form_itself_runs_on_every_float32(self):
        found = self.judge('$a.to("cuda", torch.float16)', assumes=["gpu"], exhaustive=True)
        self.assertEqual((found["status"], found["device"]), ("confirmed", "cuda"), found)
        self.assertIn("every float32", found["operands"])
        self.assertEqual(self.judge("$a.half()")["status"], "refuted")

    @unittest.skipUnless(GPUS > 1, "there is no second GPU")
    def test_a_wrong_device_index_is_refuted(self):
        self.assertIn("device", self.judge('$a.to("cuda:0", torch.float16)', assumes=["gpu"])["detail"])

    def test_every_shipped_rewrite_is_confirmed(self):
        files = case_files()
        with project(files) as root:
            arguments = ["--device", "cuda", "--python", sys.executable, "--output-format", "json"]
            found = json.loads(castlint(root, "validate", *arguments, *{name.split("/")[0] for name in files}).stdout)
        verdicts = [one["fix"]["validation"] for one in found if one["fix"]]
        self.assertIn("cuda", [verdict["device"] for verdict in verdicts])
        self.assertEqual(
            [one for one in verdicts if one["status"] != "confirmed" and "no numbers" not in one["detail"]], []
        )
