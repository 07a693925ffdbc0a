"""Inputs at and past every limit. Each holds a fault after the extreme, which must still be found."""

import random

FAULT = "import torch\nfault = torch.LongTensor([1])\n"
SEED = "import torch\nT = torch.FloatTensor\n"


def lines(template, count, first=0):
    return "".join(template.format(i=i, next=i + 1) for i in range(first, count))


def nested(template, depth):
    return (
        "def f(a):\n"
        + "".join(" " * level + template + "\n" for level in range(1, depth))
        + " " * depth
        + "a = T(a), 's'\n"
    )


# For each: the file, and what the warning or error must say, if there is to be one.
EXTREMES = {
    "brackets": ("x = " + "(" * 100_000 + "T" + ")" * 100_000 + "\n", "nested more than 200"),
    "long sum": ("x = T" + " + 1" * 200_000 + "\n", "was not checked"),
    "long chain": ("x = T" + ".a()" * 5000 + "\n", "nested more than 500"),
    "signs": ("x = " + "-" * 50_000 + "T()\n", "nested more than 500"),
    "f-strings": ("x = " + 'f"{' * 300 + "T" + '}"' * 300 + "\n", "nested more than 200"),
    "elif": ("def f(a):\n    if a: x = T(1)\n" + lines("    elif a == {i}: x = T({i})\n", 5000) + "    return x\n", ""),
    "branches": ("def f(a, x):\n" + lines("    if a.f{i}: x = x.half() + {i}\n", 5000) + "    return x\n", ""),
    "early returns": ("def f(a, x):\n" + lines("    if a.f{i}: return x.half()\n    y{i} = {i}\n", 3000), ""),
    "handlers": ("def f(x):\n    try: x = x.half()\n" + lines("    except E{i}: x = {i}\n", 3000), ""),
    "list of 20 MB": ("x = [T, " + "1, " * 7_000_000 + "]\n", "larger than 1 MB"),
    "list of 1 MB": ("x = T([" + "1, " * 300_000 + "])\n", ""),
    "dict": ("x = {'t': T, " + lines("'k{i}': {i}, ", 50_000) + "}\n", ""),
    "indents": (nested("if a:", 1000), "indented too deeply"),
    "loops": (nested("for a in a:", 90), ""),
    "finally": (nested("try: a = 1\n", 2)[:10] + "".join(f"{' ' * n}try: a = T(a)\n{' ' * n}finally:\n" for n in range(1, 60)) + " " * 60 + "pass\n", ""),
    "autocasts": (nested("with torch.autocast('cuda', enabled=a.on()):", 60), ""),
    "comments": ("def f():\n" + "    # comment\n" * 10_000 + "    match T:\n        case 1: pass\n", ""),
    "call tree": (lines("def f{i}(x):\n    return f{next}(x.half()) + f{next}(x) + f{next}(T(x))\n", 200), ""),
    "constructors": (lines("class C{i}(torch.nn.Module):\n    def __init__(self):\n        self.a, self.b = C{next}(), C{next}()\n    def forward(self, x):\n        return self.a(x.half()) + self.b(x)\n", 200), ""),
    "doubling tuple": ("a0 = (T,)\n" + lines("a{next} = (a{i}, a{i})\n", 200) + "isinstance(1, a200), torch.tensor(a200), T(a200)\n", ""),
    "doubling string": ("s0 = 'cuda'\n" + lines("s{next} = s{i} + s{i}\n", 200), ""),
    "aliases": ("a0 = T\n" + lines("a{next} = a{i}\n", 5000) + "a5000(1)\n", ""),
    "inheritance": ("class C0(C3000):\n    def f(self): return T(self.g())\n" + lines("class C{next}(C{i}):\n    def g(self): return {i}\n", 3000), ""),
    "findings": (lines("x{i} = torch.LongTensor([{i}])\n", 10_000), ""),
    "one line of findings": ("torch.LongTensor([1]); " * 5000 + "\n", ""),
}  # fmt: skip


def projects():
    """Yield a name, the files, and what must be said."""
    for name, (text, message) in EXTREMES.items():
        yield name, {"a.py": SEED + text + FAULT}, message
    noise = "".join(random.Random(0).choices("abc ()[]{}'\"\\\n:=.#", k=1_000_000))
    yield "noise", {"a.py": FAULT + noise}, "was not checked"
    yield "open string", {"a.py": FAULT + '"""' + "x = 1\n" * 200_000}, "was not checked"
    yield "huge file", {"a.py": FAULT, "b.py": "#" * (33 << 20)}, "larger than 32 MB"
    cycle = {
        f"m{i}.py": f"from m{(i + 1) % 300} import *\nfrom m{(i + 7) % 300} import *\nfrom m{(i + 1) % 300} import T\nT(U)\n"
        for i in range(300)
    }
    yield "import cycles", {**cycle, "a.py": FAULT, "m9.py": cycle["m9.py"] + "U = T = __import__('torch').half\n"}, ""
    stars = "".join(f"from m{i} import *\n" for i in range(40))
    yield (
        "star imports",
        {
            **{f"m{i}.py": f"{stars}x{i} = y.half()\n" for i in range(40)},
            "a.py": FAULT + "y = x1\n",
            "b.py": "from a import *",
        },
        "",
    )
