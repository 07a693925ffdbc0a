"""GitHub's REST API, with its paging and its rate limits."""

from __future__ import annotations

import http.client
import json
import re
import time
import urllib.error
import urllib.request
from typing import Any, Iterator

from .log import BotError

MOST_SECONDS_WAITED = 600
ATTEMPTS = 5


class RefusedError(BotError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"GitHub answered {status}: {message}")
        self.status = status


def delay_for(error: urllib.error.HTTPError, body: str, attempt: int) -> float | None:
    """Return how long a rate limit asks to wait; None when the answer is no rate limit."""
    if error.code not in (403, 429):
        return None
    if error.headers.get("retry-after", "").isdigit():
        return float(error.headers["retry-after"])
    if error.headers.get("x-ratelimit-remaining") == "0":
        return max(float(error.headers.get("x-ratelimit-reset", 0)) - time.time(), 0) + 1
    return 60.0 * 2**attempt if error.code == 429 or "rate limit" in body.lower() else None


class Api:
    def __init__(self, base: str, token: str) -> None:
        self.base, self.token = base.rstrip("/"), token.strip()
        self.waited = 0.0

    def request(self, url: str, payload: Any = None) -> tuple[Any, str]:
        """Return the answer and its Link header. With a payload it is a POST."""
        if not url.startswith(self.base + "/"):
            raise BotError("GitHub's answer links to another server")
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
        headers.update({"User-Agent": "castlint", "Content-Type": "application/json"})
        request = urllib.request.Request(url, None if payload is None else json.dumps(payload).encode(), headers)
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        for attempt in range(ATTEMPTS):
            # Only a read is repeated after a failure: a write may have taken effect.
            retry = 2.0**attempt if payload is None else None
            try:
                with urllib.request.urlopen(request, timeout=60) as answer:
                    return json.load(answer), answer.headers.get("Link", "")
            except urllib.error.HTTPError as error:
                body = error.read().decode(errors="replace")[:300]
                delay = retry if error.code >= 500 else delay_for(error, body, attempt)
                if delay is None:
                    raise RefusedError(error.code, body) from None
                cause = f"it answered {error.code}"
            except (OSError, ValueError, http.client.HTTPException) as error:
                delay, cause = retry, type(error).__name__
            if delay is None or self.waited + delay > MOST_SECONDS_WAITED or attempt == ATTEMPTS - 1:
                break
            self.waited += delay
            time.sleep(delay)
        raise BotError(f"GitHub is unavailable or its rate limit lasts too long: {cause}")

    def items(self, path: str) -> Iterator[dict[str, Any]]:
        url = f"{self.base}{path}?per_page=100"
        while url:
            page, links = self.request(url)
            yield from page
            following = re.search(r'<([^>]+)>; *rel="next"', links)
            url = following[1] if following else ""

    def post(self, path: str, payload: Any) -> None:
        self.request(self.base + path, payload)
