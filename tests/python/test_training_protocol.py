"""What castlint says of a training loop agrees with what PyTorch does in it.

Correct loops are disturbed at random. CASTLINT_LOOPS sets how many are tried.
"""

import collections
import os
import random
import unittest
import warnings
from unittest import mock

import torch
from support import findings, project

START = """\
import torch

model = torch.nn.Linear(2, 2, bias=False)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
scaler = torch.amp.GradScaler("cpu", init_scale=4096.0, enabled={enabled})
x = torch.ones(2, 2)
"""
FORWARD = ['with torch.autocast("cpu", dtype=torch.float16{}):', "    loss = model(x).float().mean()"]
BACKWARD = ["scaler.scale(loss).backward()"] * 5 + ["loss.backward()"]
CLIP = "torch.nn.utils.clip_grad_norm_(model.parameters(), 1e6)"
STEP = ["scaler.unscale_(optimizer)", CLIP, "scaler.step(optimizer)", "scaler.update()"]
AROUND = ["", "", "", "", "dtype=torch.float16", "enabled=False"]


def indented(lines):
    return ["    " + line for line in lines]


def program(seed):
    chance = random.Random(seed)
    calls = list(STEP)
    for _ in range(chance.choice([0, 1, 1, 1, 2])):
        at = chance.randrange(len(calls))
        change = chance.randrange(4)
        call = calls[at] if change == 0 else calls.pop(at)
        if change < 3:
            calls.insert(chance.randint(0, len(calls)), "optimizer.step()" if change == 2 and "step" in call else call)
    calls.append("optimizer.zero_grad()")
    helper = []
    if chance.random() < 0.3:
        helper, calls = ["def finish():", *indented(calls)], ["finish()"]
    if chance.random() < 0.4:
        always = chance.choice([0, 0, 1]) if len(calls) > 1 else 0
        calls = [*calls[:always], "if step % 2 == 1:", *indented(calls[always:])]
    forward = [FORWARD[0].format(chance.choice(["", "", "", ", cache_enabled=False"])), FORWARD[1]]
    clear = ["torch.clear_autocast_cache()"] if chance.random() < 0.15 else []
    loop = ["for step in range(6):", *indented([*forward, chance.choice(BACKWARD), *calls, *clear])]
    if around := chance.choice(AROUND):
        loop = [f'with torch.autocast("cpu", {around}):', *indented(loop)]
    return START.format(enabled=chance.random() < 0.85) + "\n".join([*helper, *loop]) + "\n"


def watch(text):
    """Run it, and return what went wrong. Each true gradient is 0.5 for a batch."""
    seen, names = set(), {}

    def size():
        gradient = names["model"].weight.grad
        return 1 if gradient is None else gradient.abs().max().item()

    def clip(*_):
        if size() > 100:
            seen.add("CL415")

    def step(*_):
        if not 0.01 < size() < 100:
            seen.add("CL415")

    def forward(model, inputs, output):
        if not torch.equal(output, torch.nn.functional.linear(inputs[0], model.weight.detach().half())):
            seen.add("CL414")

    torch.manual_seed(0)
    start, _, rest = text.partition("x = ")
    exec(start, names)
    names["optimizer"].register_step_pre_hook(step)
    names["model"].register_forward_hook(forward)
    try:
        with mock.patch("torch.nn.utils.clip_grad_norm_", clip):
            exec("x = " + rest, names)
    except (RuntimeError, AssertionError):
        return seen | {"CL415", "raises"}
    return seen


class TrainingProtocolTest(unittest.TestCase):
    def test_errors_agree_with_pytorch(self):
        warnings.simplefilter("ignore")
        torch.set_num_threads(1)
        programs = {f"loop_{seed}.py": program(seed) for seed in range(int(os.environ.get("CASTLINT_LOOPS", "600")))}
        errors = collections.defaultdict(list)
        with project(programs) as root:
            for finding in findings(root, "--select", "CL414,CL415"):
                if finding["severity"] == "error":
                    errors[os.path.basename(finding["filename"])].append(finding)
        wrong, missed, faulty = [], [], 0
        for name, text in programs.items():
            seen = watch(text)
            faulty += bool(seen)
            # Nothing is seen of a program after it raises, and tiny gradients change no float16 weight.
            for error in errors[name] if "raises" not in seen else []:
                if not seen & {error["code"], "CL415"} or error["message"].startswith("this raises"):
                    wrong.append(f"{error['message']}\n{text}")
            if seen and not errors[name]:
                missed.append(f"{seen}\n{text}")
        print(f"{len(programs)} loops, {faulty} faulty: {len(missed)} missed, {len(wrong)} wrong errors")
        self.assertFalse(wrong, "\n".join(wrong[:5]))
        self.assertLessEqual(len(missed), faulty * 0.05, "\n".join(missed[:8]))
        self.assertGreater(faulty, len(programs) / 3)
