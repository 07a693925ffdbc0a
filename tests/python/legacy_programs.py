"""Generates small projects that mix legacy calls with all that a fix could trip over, and runs them."""

import contextlib
import io
import multiprocessing
import os
import runpy
import sys
import traceback

import torch

# How `lib/shapes.py` gets the names `Longs` and `Variable`.
IMPORTS = [
    "import torch\nfrom torch.autograd import Variable\nLongs = torch.LongTensor",
    "import torch as th\nfrom torch.autograd import Variable\n"
    "Longs = th.cuda.LongTensor if th.cuda.is_available() else th.LongTensor",
    "from torch import LongTensor as Longs\nfrom torch.autograd import Variable",
    "from torch import LongTensor as Longs\nfrom torch.autograd import Variable\nif len('') > 0:\n    import torch",
    "try:\n    from torch import LongTensor as Longs\n    from torch.autograd import Variable\n"
    "except ImportError:\n    raise",
    "from torch import LongTensor as Longs\nfrom torch.autograd import Variable\n"
    "try:\n    import not_installed\n    import torch.profiler\nexcept ImportError:\n    pass",
    "import torch\nif torch.ones(1):\n    from torch.autograd import Variable\n    Longs = torch.LongTensor",
]  # fmt: skip

VALUES = [
    "Longs([1, 2])",
    "Longs(2, 3).zero_()",
    "Longs(len('abc')).fill_(7)",
    "Variable(Longs([[4], [5]]))",
    "Variable(Longs([6]).float(), requires_grad=True)",
    "Longs([3]).new([8, 9])",
    "Longs([1000000001, 1000000002, 1000000003, 1000000004, 1000000005, 10000006])",
    "Longs(2,\n      2).fill_(1)",
    "Longs(\n    [1, 2],  # why\n)",
]

USES = [
    "def make():\n    return {}",
    "def make():\n    a_rather_long_name_for_the_result = [{}, None]\n    return a_rather_long_name_for_the_result",
    "def make(profile=False):\n    made = {}\n    if profile:\n        import torch.profiler\n    return made",
    "def make():\n    return {} if len('a') else None, 'and something to follow it on the line'",
    "made = {}\ndef make():\n    return made",
    "def make():\n    return (f'{{Longs([1])}} ' \"and\"), {}",
]

# What else reads NAME: text for the module, and for `main.py`.
READERS = [
    ("", ""),
    ("", ""),
    ("__all__ = ['NAME', 'make']", "from shapes import *"),
    ("", "from shapes import NAME"),
    ("", "from shapes import *\nprint(NAME.__name__)"),
    ("", "import shapes as other\nprint(other.NAME.__name__)"),
    ("", "import importlib\nprint(importlib.import_module('sha' + 'pes').NAME.__name__)"),
    ("", "import timeit\ntimeit.timeit('pass', 'from shapes import NAME', number=1)"),
    ("", "from unittest import mock\nwith mock.patch('shapes.NAME'):\n    pass"),
    ("", "import runpy\nprint(runpy.run_path('lib/shapes.py')['NAME'].__name__)"),
    ("", "exec(open('lib/shapes.py').read())\nprint(NAME.__name__)"),
    ("def f(x: 'list[NAME]'): pass", "import shapes, typing\nprint(typing.get_type_hints(shapes.f))"),
    ("def f():\n    '''\n    >>> _ = NAME\n    '''", "import doctest, shapes\nprint(doctest.testmod(shapes))"),
    ("print(eval('NAME'[:2] + 'NAME'[2:]).__name__)", ""),
    ("import sys\nprint(getattr(sys.modules[__name__], 'NAME'[:2] + 'NAME'[2:]).__name__)", ""),
]

# What `main.py` does to PyTorch, and then with it.
SURROUNDINGS = [
    "",
    "torch.set_default_dtype(torch.float64)\nprint(torch.Tensor([1]), torch.FloatTensor([1]))",
    "torch.Tensor.cuda = lambda self: self\nprint(torch.FloatTensor([1]).cuda())",
    "torch.cuda.FloatTensor = torch.FloatTensor\nprint(torch.cuda.FloatTensor([1]))",
    "setattr(torch.cuda, 'IntTensor', torch.IntTensor)\nprint(torch.cuda.IntTensor([1]))",
    "torch.set_autocast_cache_enabled(False)\nwith torch.cpu.amp.autocast():\n"
    "    print(torch.is_autocast_cache_enabled())",
    "with torch.autocast('cpu', torch.float16), torch.cpu.amp.autocast(False), torch.autocast('cpu'):\n"
    "    print(torch.eye(1) @ torch.eye(1))",
    "kinds = (torch.cuda.amp.GradScaler, int)\nprint(isinstance(torch.cuda.amp.GradScaler(enabled=False), kinds))",
    "del torch.amp.GradScaler\nif not hasattr(torch.amp, 'GradScaler'):\n    torch.cuda.amp.GradScaler(enabled=False)",
    "del torch.amp.GradScaler\ntry:\n    torch.amp.GradScaler\nexcept Exception:\n"
    "    torch.cuda.amp.GradScaler(enabled=False)",
]  # fmt: skip


def generate(draw):
    """Return the files of a project whose `main.py` prints something."""
    name = draw.choice(["Longs", "Variable"])
    own, other = (text.replace("NAME", name) for text in draw.choice(READERS))
    use = draw.choice(USES).format(draw.choice(VALUES))
    main = ["import sys\nimport torch\nsys.path.append('lib')", draw.choice(SURROUNDINGS), other]
    return {
        ".git/HEAD": "",
        "castlint.toml": f"line-length = {draw.choice([40, 88])}\n",
        "lib/shapes.py": "\n".join([draw.choice(IMPORTS), use, "Variable(Longs([0]))", own, ""]),
        "main.py": "\n".join([*main, "from shapes import make\nprint(make())\n"]),
    }


def run_and_send(folder, pipe):
    os.chdir(folder)
    sys.dont_write_bytecode = True
    torch.manual_seed(0)
    with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.redirect_stderr(io.StringIO()):
        try:
            runpy.run_path("main.py", run_name="__main__")
        except Exception:
            traceback.print_exc(file=output)
    pipe.send(output.getvalue())


def run_program(folder):
    """Return what `main.py` prints. It runs in a fork, which has PyTorch loaded and may do anything to it."""
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=run_and_send, args=(folder, writer))
    child.start()
    writer.close()
    output = reader.recv()
    child.join()
    return output
