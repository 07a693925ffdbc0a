"""The pinned packages that the benchmarks run on. Only their Python files are kept, so every tool reads the same."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

PACKAGES = {"torch": "2.13.0", "transformers": "5.27.1", "deepspeed": "0.20.3", "fairseq": "0.12.2"}
HOME = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "castlint/corpus"


def pip(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "pip", "-q", "--disable-pip-version-check", *map(str, arguments)], check=True)


def installed_copy(name: str) -> Path | None:
    """Return the package where the tests have already installed this release."""
    places = [Path(sys.prefix).glob("lib/python*/site-packages"), HOME.parent.glob("loaders-*")]
    found = [folder for folders in places for folder in folders if any(folder.glob(f"{name}-{PACKAGES[name]}*-info"))]
    return found[0] / name if found else None


def folder_of(name: str) -> Path:
    target = HOME / f"{name}-{PACKAGES[name]}"
    if target.exists():
        return target
    if source := installed_copy(name):
        files = {str(path.relative_to(source.parent)): path.read_bytes() for path in source.rglob("*.py")}
    else:
        # fairseq has wheels only for old Pythons, and pip refuses its metadata unless it is told to be lenient.
        old = ["--python-version=3.8", "--platform=manylinux1_x86_64", "--use-deprecated=legacy-resolver"]
        pip(
            "download",
            "--no-deps",
            "-d",
            HOME / "wheels",
            *(old if name == "fairseq" else []),
            f"{name}=={PACKAGES[name]}",
        )
        with zipfile.ZipFile(next((HOME / "wheels").glob(f"{name}-{PACKAGES[name]}*.whl"))) as wheel:
            files = {path: wheel.read(path) for path in wheel.namelist() if path.endswith(".py")}
    partial = target.with_name("partial")
    for path, content in files.items():
        (partial / path).parent.mkdir(parents=True, exist_ok=True)
        (partial / path).write_bytes(content)
    return partial.rename(target)
