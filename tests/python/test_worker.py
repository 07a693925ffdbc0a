"""The worker refutes rewrites that look right, and confirms their exact forms."""

import contextlib
import io
import unittest
import warnings
from unittest import mock

import torch
from support import KERNELS
from worker import bulk, kernels, operands, templates
from worker.errors import NotRunError
from worker.judge import judge

kernels.load(KERNELS, cuda=False)

F32 = "dtype=torch.float32"
CPU = f'{F32}, device="cpu"'

# Before, the kinds of its holes, a wrong rewrite, what must be said of it, and the exact rewrite.
# fmt: off
TRAPS = [
    ("torch.FloatTensor()", {}, f"torch.tensor({CPU})", "raises", f"torch.empty(0, {CPU})"),
    ("torch.FloatTensor()", {}, f"torch.empty((), {CPU})", "shape", f"torch.empty(0, {CPU})"),
    ("torch.FloatTensor($a)", {"a": "count"}, f"torch.tensor($a, {CPU})", "shape", f"torch.empty($a, {CPU})"),
    ("torch.FloatTensor($a)", {"a": "size"}, f"torch.tensor($a, {CPU})", "shape", f"torch.empty($a, {CPU})"),
    ("torch.FloatTensor($a, $b)", {"a": "dimension", "b": "dimension"}, f"torch.tensor($a, $b, {CPU})", "raises", f"torch.empty($a, $b, {CPU})"),
    ("torch.FloatTensor(*$a)", {"a": "size"}, f"torch.empty($a, {CPU})", "shape", None),
    ("torch.FloatTensor($a)", {"a": "dimensions"}, f"torch.empty($a, {CPU})", "shape", f"torch.tensor($a, {CPU})"),
    ("torch.FloatTensor($a)", {"a": "array"}, f"torch.tensor($a, {CPU})", "shared memory", f"torch.as_tensor($a, {CPU})"),
    ("torch.FloatTensor($a)", {"a": "sequence"}, f"torch.tensor($a, {F32})", "device", f"torch.tensor($a, {CPU})"),
    ("torch.FloatTensor($a)", {"a": "array"}, 'torch.as_tensor($a, device="cpu")', "dtype", None),
    ("torch.Tensor($a)", {"a": "ints"}, 'torch.tensor($a, device="cpu")', "dtype", None),
    ("torch.Tensor($a)", {"a": "sequence"}, f"torch.tensor($a, {CPU})", "dtype", 'torch.tensor($a, dtype=torch.get_default_dtype(), device="cpu")'),
    ("torch.Tensor($a)", {"a": "tensor"}, f"torch.tensor($a, {CPU})", "shared memory", "$a.view_as($a)"),
    ("torch.Tensor($a)", {"a": "tensor"}, "torch.as_tensor($a)", "being the operand itself", None),
    ("torch.Tensor($a).long()", {"a": "ints"}, 'torch.tensor($a, dtype=torch.long, device="cpu")', "values", None),
    ("$a.new($b)", {"a": "tensor", "b": "array"}, "$a.new_tensor($b)", "shared memory", None),
    ("$a.new($a)", {"a": "tensor"}, "$a.new_tensor($a)", "shared memory", None),
    ("torch.sparse.FloatTensor(torch.tensor([[0]]), torch.ones(1).double(), torch.Size([2]))", {}, f"torch.sparse_coo_tensor([[0]], [1.0], (2,), {F32})", "dtype", None),
    ("torch.FloatTensor([5, 6]).zero_()", {}, f"torch.zeros([5, 6], {CPU})", "shape", None),
    ("torch.FloatTensor(64).zero_()", {}, f"torch.empty(64, {CPU})", "values", f"torch.zeros(64, {CPU})"),
    ("torch.FloatTensor(3).fill_($a)", {"a": "number"}, 'torch.full((3,), $a, device="cpu")', "dtype", f"torch.full((3,), $a, {CPU})"),
    ("torch.FloatTensor(3).fill_(torch.ones((), requires_grad=True))", {}, f"torch.full((3,), torch.ones((), requires_grad=True), {CPU})", "raises", None),
    ("torch.FloatTensor(999).uniform_(-0.3, 0.4)", {}, f"torch.rand(999, {CPU}) * (0.4 + 0.3) - 0.3", "values", None),
    ("torch.FloatTensor(999).normal_(0.3, 0.7)", {}, f"torch.randn(999, {CPU}) * 0.7 + 0.3", "values", f"torch.normal(0.3, 0.7, (999,), {CPU})"),
    ("torch.DoubleTensor(20).normal_()", {}, f"torch.randn(20, {CPU}).double()", "random stream", 'torch.randn(20, dtype=torch.float64, device="cpu")'),
    ("torch.FloatTensor(np.random.RandomState(0).normal(0, 1, 4))", {}, f"torch.randn(4, {CPU})", "random stream", None),
    ("$a.new($a.shape).normal_()", {"a": "tensor:float32"}, "torch.randn_like($a)", "strides", None),
    ("$a.type(torch.FloatTensor)", {"a": "any-tensor"}, "$a.float()", "raises", None),
    ("$a.type(torch.Tensor)", {"a": "tensor"}, "$a", "dtype", '$a.to("cpu", torch.get_default_dtype())'),
    ("$a.type_as(torch.ones(1, device='meta'))", {"a": "tensor"}, "$a.to(torch.float32)", "device", None),
    ("torch.nn.BatchNorm1d(1).type(torch.DoubleTensor).num_batches_tracked", {}, "torch.nn.BatchNorm1d(1).double().num_batches_tracked", "dtype", None),
    ("torch.autograd.Variable($a)", {"a": "tensor"}, "$a", "being the operand itself", "$a.detach()"),
    ("torch.autograd.Variable($a)", {"a": "tensor"}, "$a.view_as($a)", "requires_grad", None),
    ("torch.autograd.Variable($a, requires_grad=True)", {"a": "tensor"}, "$a.requires_grad_()", "being the operand itself", "$a.detach().requires_grad_()"),
    ("isinstance($a, torch.FloatTensor)", {"a": "anything"}, "$a.dtype == torch.float32", "result", None),
    ("isinstance($a, torch.FloatTensor)", {"a": "anything"}, 'torch.is_tensor($a) and $a.dtype == torch.float32 and $a.device.type == "cpu"', "result", 'isinstance($a, torch.Tensor) and $a.dtype == torch.float32 and $a.device.type == "cpu" and $a.layout == torch.strided'),
    ("isinstance(None, torch.FloatTensor)", {}, "None.dtype == torch.float32", "raises", None),
    ("torch.set_default_tensor_type(torch.DoubleTensor)", {}, "torch.set_default_dtype(torch.DoubleTensor)", "raises", "torch.set_default_dtype(torch.float64)"),
    ("(torch.set_default_device('meta'), torch.Tensor(2), torch.set_default_device(None))[1]", {}, "(torch.set_default_device('meta'), torch.empty(2), torch.set_default_device(None))[1]", "device", None),
    ("torch.cuda.FloatTensor($a)", {"a": "sequence"}, f'torch.tensor($a, {F32}, device="cuda:0")', "index", None),
    ("torch.cuda.FloatTensor($a)", {"a": "sequence"}, f"torch.tensor($a, {CPU})", "CUDA", None),
    ("$a.float()", {"a": "tensor:float16"}, "$a.float() if $a.dim() != 1 else torch.where($a == 2**-24, 0.0, $a.float())", "values: 1 of 65536", None),
    ("$a + 0", {"a": "tensor:int64"}, "($a + 0).double().long()", "int64, 64", None),
    ("torch.range(1, 4)", {}, "torch.arange(1, 5)", "dtype", None),
    ("torch.cuda.amp.autocast(False)", {}, 'torch.amp.autocast("cuda", False)', "", None),
    ("torch.cuda.amp.autocast()", {}, 'torch.amp.autocast("cuda")', "result", None),
    ("torch.FloatTensor($a, $b)", {"a": "dimension!", "b": "dimension!"}, f"torch.empty(*[$b, $a][::-1], {CPU})", "order of evaluation", None),
    ("torch.FloatTensor($a)", {"a": "count!"}, f"torch.empty($a and $a, {CPU})", "order of evaluation", None),
]
# fmt: on


def verdict(before, kinds, after, **more):
    """Judge a rewrite. In a kind, `:` gives a dtype and `!` marks an operand with side effects."""
    holes = {
        name: {"kinds": [kind.rstrip("!").partition(":")[0]], "dtype": kind.partition(":")[2], "pure": "!" not in kind}
        for name, kind in kinds.items()
    }
    unwritten = "empty" in after and "zero_" not in before
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return judge({"before": before, "after": after, "holes": holes, "unwritten": unwritten, **more}, gpus=0)
        except NotRunError as error:
            return {"status": "not-run", "detail": str(error)}


def printed_by(program):
    try:
        with contextlib.redirect_stdout(io.StringIO()) as output, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            exec(program, {})
    finally:
        torch.set_default_dtype(torch.float32)
        torch.use_deterministic_algorithms(False)
    return output.getvalue().removeprefix("before:").removeprefix("meant:").strip().split("\nafter: ")


class WorkerTest(unittest.TestCase):
    def test_refutes_each_wrong_rewrite(self):
        for before, kinds, wrong, reason, _ in TRAPS:
            with self.subTest(before=before, after=wrong):
                found = verdict(before, kinds, wrong)
                self.assertEqual(found["status"], "refuted", found)
                self.assertIn(reason, found["detail"])
                if reason not in ("index", "CUDA"):  # those programs need a GPU
                    first, second = printed_by(found["program"])
                    self.assertNotEqual(first, second, found["program"])

    def test_confirms_each_exact_rewrite(self):
        for before, kinds, _, _, exact in TRAPS:
            if exact is not None:
                with self.subTest(before=before, after=exact):
                    found = verdict(before, kinds, exact)
                    self.assertEqual((found["status"], found["device"]), ("confirmed", "cpu"), found)

    def test_a_cuda_form_without_a_gpu_is_only_a_twin(self):
        found = verdict("torch.cuda.FloatTensor($a)", {"a": "array"}, f'torch.as_tensor($a, {F32}, device="cuda")')
        self.assertEqual((found["status"], found["device"]), ("cpu-twin", "cpu"))

    def test_old_code_that_never_runs_proves_nothing(self):
        self.assertEqual(verdict("torch.FloatTensor(0.5)", {}, "torch.tensor(0.5)")["status"], "not-run")
        self.assertEqual(verdict("torch.FloatTensor(0.5)", {}, "torch.FloatTensor(0.5)")["status"], "not-run")

    def test_a_corrective_rewrite_is_held_against_what_was_meant(self):
        def corrected(before, after):
            return verdict(before, {"a": "ints"}, after, reference="exactly($a)", assumes=["device"])["status"]

        self.assertEqual(corrected("torch.Tensor($a).long()", "torch.tensor($a)"), "confirmed")
        self.assertEqual(corrected("torch.Tensor($a).long()", "torch.FloatTensor($a).long()"), "refuted")
        self.assertEqual(corrected("torch.LongTensor($a)", "torch.tensor($a)"), "not-run")

    def test_a_dropped_move_is_repaired_by_moving(self):
        def moved(move, after):
            more = {"reference": f"$a{move}", "statement": True}
            return verdict(f"$a{move}", {"a": "activation"}, f"$a = $a{after}", **more)["status"]

        self.assertEqual(moved('.to("meta")', '.to("meta")'), "confirmed")
        self.assertEqual(moved('.to("meta")', ".clone()"), "refuted")
        self.assertEqual(moved(".cuda()", ".cuda()"), "cpu-twin")

    def test_the_operands_on_a_gpu_can_show_the_fault_of_a_type_test(self):
        on_gpu = [source for source in operands.sources({"kinds": ["any-tensor"]}, cuda=True) if "cuda" in source]
        twins = [templates.evaluate(templates.cpu_twin(source)) for source in on_gpu]
        for dtype, legacy in [(torch.float32, torch.FloatTensor), (torch.float16, torch.HalfTensor)]:
            self.assertTrue(any(twin.dtype == dtype and not isinstance(twin, legacy) for twin in twins), dtype)

    def test_a_literal_is_data_and_never_code(self):
        job = {"before": "$a", "after": "$a", "holes": {"a": {"kinds": [], "literal": "__import__('os').getpid()"}}}
        self.assertRaises(ValueError, judge, job, 0)

    def test_exhaustive_finds_the_one_float32_that_differs(self):
        wrong = "torch.where($a == 1234 * 2**-149, 0.0, $a * 1)"
        self.assertEqual(verdict("$a * 1", {"a": "single"}, wrong)["status"], "confirmed")
        self.assertIn("from element 1234", verdict("$a * 1", {"a": "single"}, wrong, exhaustive=True)["detail"])

    def test_the_chunks_hold_each_float32_once(self):
        with mock.patch.object(bulk, "source", lambda _, __, count, ___, start: f"{start} {count}"):
            chunks = [tuple(map(int, text.split())) for text in bulk.every_float32({"kinds": ["tensor"]}, cuda=False)]
        self.assertEqual([0] + [start + count for start, count in chunks], [start for start, _ in chunks] + [2**32])

    def test_running_out_of_memory_is_no_verdict(self):
        found = verdict("torch.ones(1)", {}, "torch.ones(2**50)")
        self.assertEqual(found["status"], "not-run")
        self.assertIn("memory ran out", found["detail"])
