"""The tokeniser of format 1. It is frozen, because stored models of that format hold its tokens as their features."""

import re
import unicodedata
from functools import lru_cache

_ASCII_WORDS = bytes(c if c < 128 and (chr(c).isalnum() or chr(c) == "_") else 32 for c in range(256)).lower()
_HAN_KANA_HANGUL = "\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
_THAI_LAO_MYANMAR_KHMER = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_SCRIPT_RUN = f"([{_HAN_KANA_HANGUL}]+)|([{_THAI_LAO_MYANMAR_KHMER}]+)"


class _WordCharacters(dict[int, str]):
    """A `str.translate` table, filled on use because listing all of Unicode is slow."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if (category == "Cf" and code != 0x200B) or 0xFE00 <= code <= 0xFE0F:
            result = ""  # Joiners, soft hyphens and variation selectors only change how a word is drawn.
        elif category[0] in "LMN" or character == "_":
            result = character  # Unlike \w, these categories include the vowel signs of Hindi and Thai.
        else:
            result = f" {character} " if category == "So" else " "  # An emoji is a word.
        if code < 0x20000:  # The rare higher code points are not cached, to bound the table's size.
            self[code] = result
        return result


_WORD_CHARACTERS = _WordCharacters()


@lru_cache(maxsize=1)
def _script_runs() -> re.Pattern[str]:
    return re.compile(_SCRIPT_RUN)  # The pattern is slow to compile, and ASCII text never needs it.


def _unicode_tokens(text: str) -> list[str]:
    text = text.casefold().replace("i\u0307", "i").translate(_WORD_CHARACTERS)
    parts = _script_runs().split(text)
    tokens = " ".join(parts[::3]).split()
    # Spaces do not mark the words of these scripts, so short overlapping pieces stand for them.
    for runs, sizes in ((parts[1::3], (1, 2)), (parts[2::3], (2, 3))):
        for run in filter(None, runs):
            tokens += [run[i : i + n] for n in sizes for i in range(len(run) - n + 1)] or [run]
    return tokens


def count_tokens(text: str) -> dict[str, float]:
    """Count the lower-case tokens of a text that is already in Unicode's form NFKC."""
    tokens = text.encode().translate(_ASCII_WORDS).decode().split() if text.isascii() else _unicode_tokens(text)
    counts: dict[str, float] = {}
    for token in tokens:
        counts[token] = counts[token] + 1 if token in counts else 1
    return counts
