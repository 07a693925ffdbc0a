"""Whatever the layout and surroundings of a fault, a fix compiles and is final, and a safe one changes no output."""

import ast
import io
import os
import random
import tokenize
import unittest
import warnings

from legacy_programs import generate, run_program
from support import case_files, castlint, project

FIX = ["check", "--fix", "--unsafe-fixes", "--validate", "off"]


def scrambled(text, draw):
    """Return the same program with line breaks, comments and spaces inside its brackets, and other line endings."""
    starts = [0]
    for line in text.splitlines(keepends=True):
        starts.append(starts[-1] + len(line))
    places, depth, strings = [], 0, 0
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        name = tokenize.tok_name[token.type]
        strings += (name == "FSTRING_START") - (name == "FSTRING_END")
        depth += (token.string in ("(", "[", "{")) - (token.string in (")", "]", "}")) if name == "OP" else 0
        if depth > 0 and strings == 0 and name in ("OP", "NAME", "NUMBER") and draw.random() < 0.15:
            places.append(starts[token.end[0] - 1] + token.end[1])
    for place in reversed(places):
        text = text[:place] + draw.choice([" ", "\n", "\n      ", "  # ) é\n  ", " \\\n "]) + text[place:]
    return text.replace("\n", draw.choice(["\n", "\r\n"]))


def compiles(text):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return compile(text, "a.py", "exec") is not None
    except SyntaxError:
        return False


class FixProperty(unittest.TestCase):
    def test_fixed_files_compile_and_are_fixed_points(self):
        draw = random.Random(0)
        sources = [text for name, text in case_files().items() if name.endswith("/main.py") and compiles(text)]
        files = {
            f"p{round_}_{number}/main.py": scrambled(text, draw)
            for round_ in range(8)
            for number, text in enumerate(sources)
        }
        folders = [name.split("/")[0] for name in files]
        with project({**files, **{f"{folder}/.git/HEAD": "" for folder in folders}}) as root:
            self.assertEqual(castlint(root, *FIX, "--no-cache", *folders).stderr, "")
            once = {name: (root / name).read_bytes().decode() for name in files}
            castlint(root, *FIX, "--no-cache", *folders)
            for name, text in once.items():
                self.assertTrue(compiles(text), text)
                self.assertEqual((root / name).read_bytes().decode(), text)
        self.assertGreater(sum(once[name] != files[name] for name in files), len(files) // 4)

    def test_wrapping_changes_only_the_layout(self):
        draw = random.Random(1)
        sources = [text for name, text in case_files().items() if name.endswith("/main.py") and compiles(text)]
        files = {f"p{number}/main.py": text for number, text in enumerate(sources)}
        files |= {f"s{number}/main.py": scrambled(text, draw) for number, text in enumerate(sources)}
        folders = [name.split("/")[0] for name in files]
        results = []
        for width in (320, 60, 30):
            settings = {f"{folder}/castlint.toml": f"line-length = {width}\n" for folder in folders}
            with project({**files, **settings}) as root:
                self.assertEqual(castlint(root, *FIX, "--no-cache", *folders).stderr, "")
                results.append([(root / name).read_text() for name in files])
        for wide, *narrow in zip(*results):
            for text in narrow:
                self.assertEqual(ast.dump(ast.parse(text)), ast.dump(ast.parse(wide)), text)
        self.assertGreater(sum(wide != narrow for wide, _, narrow in zip(*results)), len(files) // 8)

    def test_generated_programs_print_the_same_after_safe_fixes(self):
        draw = random.Random(int(os.environ.get("CASTLINT_SEED", "0")))
        programs = {f"p{number}": generate(draw) for number in range(int(os.environ.get("CASTLINT_PROGRAMS", "150")))}
        files = {f"{folder}/{name}": text for folder, own in programs.items() for name, text in own.items()}
        with project(files) as root:
            before = {folder: run_program(root / folder) for folder in programs}
            self.assertEqual(castlint(root, "check", "--fix", "--validate", "off", "--no-cache", *programs).stderr, "")
            changed = 0
            for folder, own in programs.items():
                fixed = {name: (root / folder / name).read_text() for name in own}
                shown = "".join(f"\n--- {name}\n{text}" for name, text in fixed.items())
                self.assertNotIn("Traceback", before[folder], shown)
                if fixed != own:
                    changed += 1
                    self.assertEqual(run_program(root / folder), before[folder], shown)
        self.assertGreater(changed, len(programs) * 3 // 4)
