"""Turn blocks of bytes into text, in an encoding that is given or guessed."""

import codecs
import contextlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, filterfalse

from .._recipe import show
from ._source import Source

MOST_EVIDENCE = 200_000  # bytes, which is all that chardet reads
WESTERN_PRIOR = {"cp1252": 0.03}  # On a few accents, which is all that Western text has, the candidates all but tie.
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# A cell must not pass for binary data, or name an encoding as a web page does.
_BLANKED = bytes(32 if (byte < 32 and byte != 10) or byte == ord("<") else byte for byte in range(256))


def decode(source: Source, encoding: str | None, note: Callable[[str], None], errors: str) -> Iterator[str]:
    """Yield text. All that comes before a bad byte is yielded first, so that the caller knows its line."""
    blocks = source.blocks()
    block = next(blocks, b"")
    if encoding is not None:
        try:
            "".encode(encoding)
        except (LookupError, ValueError):
            raise ValueError(f"{show(encoding)} is not a text encoding") from None
    elif block.startswith(codecs.BOM_UTF8):
        encoding = "utf-8"
    elif (block.startswith(_WIDE_MARKS) or block[:64].count(0) > 3) and (wide := _guess(block[:64]))[:3] == "utf":
        encoding = wide
    else:
        # ASCII says nothing, a pipe cannot wait, and the first accent may be a million lines in.
        while block and block.isascii():
            yield block.decode()
            block = next(blocks, b"")
        while block and len(block) < 1 << 18 and not block[-1:].isascii() and (more := next(blocks, b"")):
            block += more
        encoding = "utf-8"
        if not _is_mostly_utf8(block):
            with source.from_the_start() as whole_file:
                encoding = _guess(_evidence(whole_file or [block]))
        if not encoding.startswith("utf"):
            note(f"the file is not UTF-8, and was read as {encoding}")
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    for data in chain(filter(None, [block]), blocks, [b""]):
        try:
            yield decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            yield error.object[: error.start].decode(encoding, "replace")
            bad = error.object[error.start : error.end]
            raise ValueError(f"{show(bad)} is not {encoding} text; repair the file or set the encoding") from None


def _is_mostly_utf8(block: bytes) -> bool:
    """If it is damaged, another encoding would hide that."""
    text = block.decode(errors="replace")
    return len(text) - len(text.encode("ascii", "ignore")) >= 2 * (len(text) - len(block.decode(errors="ignore")))


def _evidence(blocks: Iterable[bytes]) -> bytes:
    """The lines that are not ASCII."""
    evidence, unfinished = b"", b""
    with contextlib.suppress(ValueError):  # The reading itself will meet that damage, and know its line.
        for block in blocks:
            *lines, unfinished = (unfinished + block).replace(b"\r", b"\n").split(b"\n")
            evidence = b"\n".join([evidence, *filterfalse(bytes.isascii, lines)])
            if len(evidence) + len(unfinished) > MOST_EVIDENCE:
                break
    # It starts with a line break, or a first word BMW would pass for an image.
    return (evidence + b"\n" + unfinished).translate(_BLANKED)


def _guess(evidence: bytes) -> str:
    import chardet

    guesses = chardet.detect_all(
        evidence,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=["shift_jis_2004"],  # It ties with cp932, and has no backslash.
        prefer_superset=True,
        compat_names=False,
    )
    best = max(guesses, key=lambda guess: guess["confidence"] + WESTERN_PRIOR.get(guess["encoding"] or "", 0))
    return best["encoding"] or "utf-8"
