"""Time from an edit to its diagnostics in `castlint server`, and its memory: server.py CASTLINT PACKAGE [EDITS]."""

import json
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from edits import editable_files, statements_in_functions


class Session:
    def __init__(self, castlint: str) -> None:
        self.child = subprocess.Popen([castlint, "server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.exchange("initialize", {}, id=0)

    def exchange(self, method: str, parameters: Any, **more: Any) -> float:
        """Send one message, and return the seconds until the next one comes."""
        assert self.child.stdin and self.child.stdout
        body, start = json.dumps({"method": method, "params": parameters, **more}).encode(), time.perf_counter()
        self.child.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.child.stdin.flush()
        length = int(self.child.stdout.readline().split()[1])
        self.child.stdout.read(length + 2)
        return time.perf_counter() - start

    def megabytes(self) -> int:
        return int(Path(f"/proc/{self.child.pid}/statm").read_text().split()[1]) >> 8


def main(castlint: str, package: str, count: str = "1000") -> None:
    draw, session, times = random.Random(0), Session(castlint), []
    for path in editable_files(Path(package).resolve(), 5, draw):
        source, document = path.read_bytes(), {"uri": path.as_uri()}
        opening = session.exchange("textDocument/didOpen", {"textDocument": {**document, "text": source.decode()}})
        statements = statements_in_functions(source)
        for number in range(int(count) // 5):
            before, lines = draw.choice(statements), source.decode().split("\n")
            lines.insert(before.lineno - 1, " " * before.col_offset + f"edited = len(str({number}))")
            change = {"textDocument": document, "contentChanges": [{"text": "\n".join(lines)}]}
            times.append(session.exchange("textDocument/didChange", change))
        print(f"{path.name}: opened in {opening:.1f} s; {session.megabytes()} MB after {len(times)} edits", flush=True)
        session.exchange("textDocument/didClose", {"textDocument": document})
    print(f"median {statistics.median(times):.3f} s, 90th percentile {statistics.quantiles(times, n=10)[-1]:.3f} s")
    session.child.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
