"""Makes the copy of a project in which its program runs."""

from __future__ import annotations

import itertools
import os
import shutil
from pathlib import Path

LARGEST_COPIED = 16 << 20
MOST_IGNORED_BYTES = 256 << 20  # that are copied
MOST_LINKS = 5000  # in one ignored folder; past that, the folder itself is linked


def is_linked_whole(folder: Path, ignored: bool) -> bool:
    if folder.name == ".git" or (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists():
        return True
    names = (name for _, folders, files in os.walk(folder) for name in folders + files)
    return ignored and next(itertools.islice(names, MOST_LINKS, None), None) is not None


class Copier:
    def __init__(self, project: Path, ignored: set[str]) -> None:
        self.project, self.ignored = project, ignored
        self.entered = {project}
        self.linked: dict[Path, int] = {}  # files, and when each was last written
        self.room = MOST_IGNORED_BYTES

    def copy(self, source: Path, target: Path, inside_ignored: bool = False) -> None:
        """Folders are made anew, so that the files which the program adds stay in the copy."""
        target.mkdir()
        for entry in source.iterdir():
            twin, real = target / entry.name, Path(os.path.realpath(entry))
            ignored = inside_ignored or str(entry) in self.ignored or entry.is_symlink()
            if entry.name == "__pycache__" or real in target.parents:
                continue
            if (
                entry.is_symlink()
                and self.project in (source, *source.parents)
                and self.project in (real, *real.parents)
            ):
                twin.symlink_to(os.path.relpath(real, source))
            elif (
                real.is_dir()
                and real not in self.entered
                and os.access(real, os.R_OK | os.X_OK)
                and not is_linked_whole(real, ignored)
            ):
                self.entered.add(real)
                self.copy(real, twin, ignored)
            elif real.is_file() and os.access(real, os.R_OK) and self.is_copied(real, ignored):
                shutil.copy2(real, twin)
            else:
                twin.symlink_to(real)
                if real.is_file():
                    self.linked[real] = real.stat().st_mtime_ns

    def is_copied(self, file: Path, ignored: bool) -> bool:
        size = file.stat().st_size
        # Python finds a script's imports beside its real path.
        if file.suffix == ".py" or (size <= LARGEST_COPIED and not ignored):
            return True
        fits = size <= min(LARGEST_COPIED, self.room)
        self.room -= size * fits
        return fits

    def written_through(self) -> list[Path]:
        return [file for file, then in self.linked.items() if not file.exists() or file.stat().st_mtime_ns != then]
