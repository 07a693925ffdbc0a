"""A loopback server for one pull request, which enforces the documented rules of GitHub's review API."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

from support import git

TOKEN = "ghs_not-a-real-token"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body, headers=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def handle_one(self):
        server, url = self.server, urlsplit(self.path)
        payload = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        kind = url.path.removeprefix("/repos/o/r/pulls/7/")
        if time.time() < server.closed_until:
            server.violations.append("a request came before the limit had ended")
        if self.headers.get("Authorization") != f"Bearer {TOKEN}":
            return self.answer(401, {"message": f"Bad credentials: {self.headers.get('Authorization')}"})
        if server.limits and server.limits[0][0] == self.command:
            server.closed_until = int(time.time()) + 1
            _, status, header = server.limits.pop(0)
            reset = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(server.closed_until)}
            return self.answer(status, {"message": "rate limit"}, {"retry-after": "1"} if header == "retry" else reset)
        if self.command == "GET":
            query = {name: int(values[0]) for name, values in parse_qs(url.query).items()}
            size, page = min(query.get("per_page", 30), 100), query.get("page", 1)
            items = server.files() if kind == "files" else getattr(server, kind)
            link = f'<{server.url}{url.path}?per_page={size}&page={page + 1}>; rel="next"'
            return self.answer(
                200, items[size * (page - 1) : size * page], {"Link": link} if size * page < len(items) else {}
            )
        if server.read_only:
            return self.answer(403, {"message": "Resource not accessible by integration"})
        review = json.loads(payload)
        if kind != "reviews" or not server.is_valid(review):
            server.violations.append(review)
            return self.answer(422, {"message": "Unprocessable Entity"})
        server.reviews.append(review)
        server.comments += review["comments"]
        return self.answer(200, {})

    do_GET = do_POST = handle_one


class FakeGitHub(HTTPServer):
    def __init__(self, root, base):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root, self.base, self.url = root, base, f"http://127.0.0.1:{self.server_port}"
        self.comments, self.reviews, self.limits, self.violations = [], [], [], []
        self.read_only, self.too_large = False, set()
        self.closed_until = 0
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def patches(self):
        names = git(self.root, "diff", "-z", "--name-only", self.base, "HEAD").split("\0")[:-1]
        parts = re.split(r"^diff --git .*\n", git(self.root, "diff", self.base, "HEAD"), flags=re.MULTILINE)[1:]
        return {name: part[part.find("@@") :] for name, part in zip(names, parts)}

    def files(self):
        return [
            {"filename": name, **({} if name in self.too_large else {"patch": patch})}
            for name, patch in self.patches().items()
        ]

    def is_valid(self, review):
        patches = {name: patch for name, patch in self.patches().items() if name not in self.too_large}

        def fits(comment):
            first, last = comment.get("start_line", comment["line"]), comment["line"]
            hunks = re.findall(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", patches.get(comment["path"], ""), flags=re.MULTILINE)
            in_one_hunk = any(int(start) <= first <= last < int(start) + int(size or 1) for start, size in hunks)
            ranged = "start_line" not in comment or (first < last and comment["start_side"] == "RIGHT")
            return in_one_hunk and ranged and comment["side"] == "RIGHT" and len(comment["body"]) <= 65536

        head = git(self.root, "rev-parse", "HEAD").strip()
        return (
            (review["commit_id"], review["event"]) == (head, "COMMENT")
            and 0 < len(review["body"]) <= 65536
            and all(map(fits, review["comments"]))
        )

    def apply(self, comment):
        """Do what the button of a suggestion does."""
        suggested = re.search(r"^(`{3,})suggestion\n(.*?)^\1$", comment["body"], flags=re.MULTILINE | re.DOTALL)[2]
        lines = (self.root / comment["path"]).read_text().splitlines(keepends=True)
        lines[comment.get("start_line", comment["line"]) - 1 : comment["line"]] = [suggested]
        (self.root / comment["path"]).write_text("".join(lines))
