"""Hand different questions to different reviewers. This only saves double work: the log prevents any overwriting."""

import time
from collections.abc import Iterable

from ..tuning import CLAIM_SECONDS


class Claims:
    def __init__(self) -> None:
        self._by_reviewer: dict[str, tuple[str, float]] = {}  # The question that each one has open, and until when.

    def claim(self, reviewer: str, candidates: Iterable[str]) -> str | None:
        """Return the first candidate that no other reviewer has open, or else the first of all."""
        now = time.monotonic()
        claims = {who: claim for who, claim in self._by_reviewer.items() if who != reviewer and claim[1] > now}
        taken, chosen = {question_id for question_id, _ in claims.values()}, None
        for question_id in candidates:
            if question_id not in taken:
                chosen = question_id
                break
            chosen = chosen or question_id
        self._by_reviewer = claims if chosen is None else claims | {reviewer: (chosen, now + CLAIM_SECONDS)}
        return chosen
