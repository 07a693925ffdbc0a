"""Makes the copy of a project in which its program runs."""

from __future__ import annotations

import itertools
import os
import shutil
from pathlib import Path

LARGEST_COPIED = 1 << 20
MOST_LINKS = 5000  # in one ignored folder; past that, the folder itself is linked


def is_linked_whole(folder: Path, ignored: bool) -> bool:
    if folder.name == ".git" or (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists():
        return True
    names = (name for _, folders, files in os.walk(folder) for name in folders + files)
    return ignored and next(itertools.islice(names, MOST_LINKS, None), None) is not None


def copy_project(source: Path, target: Path, ignored: set[str], inside_ignored: bool = False) -> None:
    """Folders are made anew, so that the files which the program adds stay in the copy."""
    target.mkdir()
    for entry in source.iterdir():
        twin, left_out = target / entry.name, inside_ignored or str(entry) in ignored
        if entry.name == "__pycache__" or entry in target.parents:
            continue
        if entry.is_symlink():
            twin.symlink_to(os.readlink(entry) if is_beside(entry) else entry.resolve())
        elif entry.is_dir() and os.access(entry, os.R_OK | os.X_OK) and not is_linked_whole(entry, left_out):
            copy_project(entry, twin, ignored, left_out)
        elif entry.is_file() and os.access(entry, os.R_OK) and is_copied(entry, left_out):
            shutil.copy2(entry, twin)
        else:
            twin.symlink_to(entry)


def is_beside(link: Path) -> bool:
    """Whether the link leads to the same place from a copy of its folder, or to that place's own copy."""
    return not os.path.isabs(os.readlink(link)) and ".." not in Path(os.readlink(link)).parts


def is_copied(file: Path, ignored: bool) -> bool:
    # Python finds a script's imports beside its real path.
    return file.suffix == ".py" or (not ignored and file.stat().st_size <= LARGEST_COPIED)
