"""What the device rules claim, against what PyTorch does: castlint reports an error exactly when the code raises."""

import unittest
import warnings

import torch
import torch.distributed as dist
from support import codes

HEADER = """import torch
import torch.distributed as dist
from torch.distributed.device_mesh import init_device_mesh
from torch.nn.parallel import DistributedDataParallel as DDP
dist.init_process_group({!r}, store=dist.HashStore(), rank=0, world_size=1)
"""
# A group that serves only CUDA refuses CPU tensors as nccl does, and can be made without a GPU.
PROGRAMS = [
    ("cuda:gloo", "dist.all_reduce(torch.ones(1))", "CL301"),
    ("cuda:gloo", "dist.broadcast(torch.ones(1), 0, dist.new_group())", "CL301"),
    ("cuda:gloo", "dist.all_gather([torch.ones(1)], torch.ones(1))", "CL301"),
    ("cuda:gloo", "dist.all_reduce(torch.ones(1), group=dist.new_group(backend='gloo'))", None),
    ("cpu:gloo", "dist.all_reduce(torch.ones(1))", None),
    ("GLOO", "dist.all_to_all_single(torch.ones(1), torch.ones(1))", None),
    ("gloo", "DDP(torch.nn.Linear(2, 2), device_ids=[0])", "CL306"),
    ("gloo", "DDP(torch.nn.Linear(2, 2), device_ids=[])", None),
    ("gloo", "init_device_mesh('cpu:0', (1,))", "CL304"),
    ("gloo", "init_device_mesh(torch.device('cpu'), (1,))", "CL304"),
    ("gloo", "init_device_mesh('cpu', (1,))", None),
    ("gloo", "torch.autocast(torch.device('cpu'))", "CL304"),
    ("gloo", "torch.autocast('gpu')", "CL304"),
    ("gloo", "torch.autocast('CPU')", "CL304"),
    ("gloo", "torch.autocast(False)", "CL304"),
    ("gloo", "torch.autocast(enabled=False)", "CL304"),
    ("gloo", "torch.autocast('cpu', enabled=False)", None),
    ("gloo", "torch.amp.GradScaler(device_type='cpu')", "CL304"),
    ("gloo", "torch.cuda.amp.autocast(device_type='cuda')", "CL304"),
    ("gloo", "assert torch.device('cpu') == 'cpu'", "CL305"),
    ("gloo", "assert torch.device('cpu').type == 'cpu'", None),
    ("gloo", "x = torch.ones(2, 2)\nwith torch.autocast('cuda'): y = x @ x\nassert y.dtype != x.dtype", "CL308"),
    ("gloo", "x = torch.ones(2, 2)\nwith torch.autocast('cpu'): y = x @ x\nassert y.dtype != x.dtype", None),
]


def raises(program):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            exec(program, {})
    except Exception:
        return True
    finally:
        dist.destroy_process_group()
    return False


class Devices(unittest.TestCase):
    def agree(self, backend, body, code):
        program = HEADER.format(backend) + body + "\n"
        with self.subTest(body):
            self.assertEqual(codes({"a.py": program}, "--select", "CL3"), [code] if code else [])
            self.assertEqual(raises(program), code is not None)

    def test_errors_are_the_programs_that_raise(self):
        for row in PROGRAMS:
            self.agree(*row)

    @unittest.skipIf(torch.cuda.is_available(), "it needs a machine without a GPU")
    def test_queries_without_a_gpu(self):
        guard = "device = 'cuda' if torch.cuda.is_available() else 'cpu'\n"
        for query in ("get_device_capability()", "get_device_name()", "get_device_properties(0)", "current_device()"):
            self.agree("gloo", f"{guard}torch.cuda.{query}", "CL303")
        for query in ("synchronize()", "set_device(0)", "current_stream()", "mem_get_info()"):
            self.agree("gloo", f"{guard}torch.cuda.{query}", "CL303")
        for query in ("empty_cache()", "manual_seed_all(0)", "max_memory_allocated()", "is_bf16_supported()"):
            self.agree("gloo", f"{guard}torch.cuda.{query}", None)
