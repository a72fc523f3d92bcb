"""The rules of characters.txt and of the tokeniser in plain Python. The table is these rules on Unicode 14."""

import collections
import functools
import math
import re
import unicodedata

ACCENTS = re.compile(
    "[\u0300-\u036f\u0483-\u0489\u0591-\u074a\u0898-\u08ff\u180b-\u180f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe00-\ufe2f]"
)
SYLLABLES = re.compile(
    "[\u1100-\u11ff\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\u3400-\u9fff\uac00-\ud7ff\uf900-\ufaff\U00020000-\U0003ffff]"
)
UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")
# Letters that Unicode does not decompose, and the stretching stroke of Arabic.
SPELLED = dict(zip("æœøđðłħŧı\u0640", ["ae", "oe", "o", "d", "d", "l", "h", "t", "i", ""], strict=True))
STOPS = "\u0589\u061b\u061f\u06d4\u0964\u104b\u1362\u17d4\u3002"
VOICING = "\u3099\u309a"


@functools.cache
def role(character):
    category = unicodedata.category(character)
    if category[0] == "Z" or category == "Cc" or character == "\u200b":
        return "space"
    if category in ("So", "Sc") or (category == "Cn" and "\U0001f000" <= character <= "\U0001ffff"):
        return "symbol"
    if category[0] in "PS" or category == "Cs":
        return "mark"
    if category == "Nd":
        return "digit"
    return "syllable" if SYLLABLES.match(character) else "unspaced" if UNSPACED.match(character) else "letter"


def plain(character):
    category = unicodedata.category(character)
    is_unseen = (category == "Cf" and character != "\u200b") or "\U000e0000" <= character < "\U000e1000"
    if is_unseen or (category[0] == "M" and ACCENTS.match(character)):
        return ""
    return str(unicodedata.decimal(character)) if category == "Nd" else SPELLED.get(character, character)


@functools.cache
def normalized(character):
    if "\uac00" <= character <= "\ud7a3":
        return character
    parts = unicodedata.normalize("NFKD", character)
    parts = "".join(map(plain, unicodedata.normalize("NFKD", "".join(map(plain, parts)).casefold())))
    if len(parts) > 1 and role(character) == "symbol":  # The trade mark must not join the word before it.
        parts = f" {parts} "
    return parts if len(parts) <= 8 else character


def units(text):
    """Return the normalized characters. A voiced kana is one unit of two, and Korean letters are joined."""
    found = [" "]
    for character in "".join(map(normalized, text)):
        last, voicing = found[-1][0], found[-1][1:]
        if character in VOICING:
            found[-1] = last + character if role(last) == "syllable" else last
        elif "\u1100" <= character <= "\u11ff" and len(both := unicodedata.normalize("NFC", last + character)) == 1:
            found[-1] = both + voicing
        else:
            found.append(character)
    return found[1:]


def marks(found, start, end):
    """Return the runs of marks between two words that are features."""
    gap = "w"[:start] + "".join(" " if role(unit) == "space" else unit for unit in found[start:end])
    runs = [run for run in (gap + "w"[: len(found) - end]).split() if not re.fullmatch("w.*w", run)]
    runs = [run.strip("w") for run in runs]
    return [run for run in runs if run not in ("", ".", ",")]


def has_stop(before, gap):
    has_space = role(before[0]) in ("syllable", "unspaced") or any(role(unit) == "space" for unit in gap)
    return any(unit in STOPS or (has_space and unit in ".!?:;") for unit in gap)


def features(text, words_alone=False, rules=2):
    """Return the features of a text that has no markup."""
    found, masses, n, previous = units(text), collections.Counter(), 0, None
    reads_gaps, gap_start, n_sentences, last_ngram_word = rules == 2 and not words_alone, 0, 1, 12
    line_start, has_blank_line = 0, False
    letters = {"space": " ", "mark": " ", "symbol": "S", "letter": "w", "digit": "9", "syllable": "H", "unspaced": "T"}
    shape = "".join("+" if unit in "+#" else letters[role(unit[0])] for unit in found)
    for match in re.finditer(r"S|H+|T+|[w9]+(?:\+++(?![w9]))?", shape):
        word = found[match.start() : match.end()]
        if reads_gaps:
            for run in marks(found, gap_start, match.start()):
                masses[run] += 0.4
            gap = found[gap_start : match.start()]
            n_breaks = gap.count("\n") if n else 0
            ends_line = n_breaks > (has_blank_line and n - line_start <= 6)
            line_start, has_blank_line = n if n_breaks else line_start, has_blank_line or n_breaks > 1
            if n and n_sentences < 16 and (ends_line or has_stop(found[gap_start - 1], gap)):
                n_sentences, last_ngram_word = n_sentences + 1, min(n + 12, 32)
            gap_start, reads_gaps = match.end(), n < 64
        if match[0][0] in "HT":
            shortest = min(1 if match[0][0] == "H" else 2, len(word))
            for size in (shortest, shortest + 1):
                masses.update("".join(word[at : at + size]) for at in range(len(word) - size + 1))
            n, previous = n + (len(word) + 1) // 2, None
            continue
        word, n = "".join(word), n + 1
        masses[word] += 1
        if words_alone:
            continue
        if previous and n <= 64:
            masses[f"{previous} {word}"] += 0.4
        if n <= last_ngram_word and len(word) > max(2, 2 * match[0].count("9")):
            for at in range(min(len(word) - 1, 3 if rules == 2 and n > 6 else 32)):
                masses["~" + f"<{word}>"[at : at + 4]] += 0.35
        previous = word
    for run in marks(found, gap_start, len(found)) if reads_gaps else []:
        masses[run] += 0.4
    return {name: math.sqrt(mass) for name, mass in masses.items()}
