"""Turn blocks of bytes into text, in an encoding that is given or guessed."""

import codecs
import contextlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, filterfalse

from .._recipe import quote
from ._source import Source

MAX_SAMPLE_BYTES = 200_000  # chardet reads no more than this.
# Western text has so few accents that chardet's guesses nearly tie. A larger bonus would misread other languages.
CONFIDENCE_BONUS = {"cp1252": 0.03}
_UTF16_32_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# chardet would take control bytes for binary data, and would obey an HTML <meta charset> inside a cell.
_BLANK_CONTROLS_AND_TAGS = bytes(32 if (byte < 32 and byte != 10) or byte == ord("<") else byte for byte in range(256))


def decode(source: Source, encoding: str | None, note: Callable[[str], None], errors: str) -> Iterator[str]:
    """Yield text. All that comes before a bad byte is yielded first, so that the caller knows its line."""
    blocks = source.blocks()
    block = next(blocks, b"")
    if encoding is not None:
        try:
            "".encode(encoding)
        except (LookupError, ValueError):
            raise ValueError(f"{quote(encoding)} is not a text encoding") from None
    elif block.startswith(codecs.BOM_UTF8):
        encoding = "utf-8"
    elif (block.startswith(_UTF16_32_BOMS) or block[:64].count(0) > 3) and (wide := _guess(block[:64]))[:3] == "utf":
        encoding = wide
    else:
        # ASCII fits every candidate, so it is yielded at once and the guess waits for the first other byte.
        while block and block.isascii():
            yield block.decode()
            block = next(blocks, b"")
        while block and len(block) < 1 << 18 and not block[-1:].isascii() and (more := next(blocks, b"")):
            block += more
        encoding = "utf-8"
        if not _is_mostly_utf8(block):
            with source.reopened() as again:
                encoding = _guess(_non_ascii_lines([block] if again is None else again.blocks()))
        if not encoding.startswith("utf"):
            note(f"the file is not UTF-8, and was read as {encoding}")
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    for data in chain(filter(None, [block]), blocks, [b""]):
        try:
            yield decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            yield error.object[: error.start].decode(encoding, "replace")
            bad = error.object[error.start : error.end]
            raise ValueError(f"{quote(bad)} is not {encoding} text; repair the file or set the encoding") from None


def _is_mostly_utf8(block: bytes) -> bool:
    """Whether valid non-ASCII characters outweigh bad bytes. Such damage must be reported, and not guessed around."""
    text = block.decode(errors="replace")
    return len(text) - len(text.encode("ascii", "ignore")) >= 2 * (len(text) - len(block.decode(errors="ignore")))


def _non_ascii_lines(blocks: Iterable[bytes]) -> bytes:
    """Collect the lines that are not ASCII, which are the only ones that show the encoding."""
    sample, unfinished = b"", b""
    with contextlib.suppress(ValueError):  # Damaged data is reported later, with its line, when it is read.
        for block in blocks:
            *lines, unfinished = (unfinished + block).replace(b"\r", b"\n").split(b"\n")
            sample = b"\n".join([sample, *filterfalse(bytes.isascii, lines)])
            if len(sample) + len(unfinished) > MAX_SAMPLE_BYTES:
                break
    # The sample starts with a line break, or chardet would take a first word such as BMW for an image's signature.
    return (sample + b"\n" + unfinished).translate(_BLANK_CONTROLS_AND_TAGS)


def _guess(sample: bytes) -> str:
    import chardet

    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=["shift_jis_2004"],  # This one ties with cp932, but has no backslash.
        prefer_superset=True,
        compat_names=False,
    )
    best = max(guesses, key=lambda guess: guess["confidence"] + CONFIDENCE_BONUS.get(guess["encoding"] or "", 0))
    return best["encoding"] or "utf-8"
