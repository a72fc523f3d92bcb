"""Turn blocks of bytes into text, in an encoding that is given, declared or guessed."""

import codecs
import re
from collections.abc import Callable, Iterator
from itertools import chain

from .._recipe import show

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_LEGACY = [*(f"cp{page}" for page in (874, 932, 949, 950, *range(1250, 1258))), "gb18030", "euc_jp", "koi8_r"]
_ENOUGH_TO_GUESS = 100  # bytes outside ASCII
# What other encodings look like as Windows-1252: runs of accents, or a symbol inside a word.
_NOT_WESTERN = (
    rb"[\x80-\x84\x86-\x90\x98-\x9f\xa1-\xff]{3,}"
    rb"|[A-Za-z][\xa3\xa5\xaf\xb1\xb3\xb9\xbc-\xbf][a-z]"
    rb"|[\x81\x8d\x8f\x90\x9d]"
)


def decode(blocks: Iterator[bytes], encoding: str | None, note: Callable[[str], None]) -> Iterator[str]:
    """Yield text. All that comes before a bad byte is yielded first, so that the caller knows its line."""
    block = next(blocks, b"")
    if encoding is None:
        encoding = _unicode_encoding(block)
    else:
        try:
            "".encode(encoding)
        except (LookupError, ValueError):
            raise ValueError(f"{show(encoding)} is not a text encoding") from None
    if encoding is None:
        # ASCII says nothing, and the first accent may be a million lines in.
        while block and block.isascii():
            yield block.decode()
            block = next(blocks, b"")
        while block and len(block) < 1 << 18 and not block[-1:].isascii() and (more := next(blocks, b"")):
            block += more
        plain = len(block) - len(block.lstrip(bytes(range(128))))
        yield block[:plain].decode()
        encoding = _guess(block)
        block = block[plain:]
        if encoding != "utf-8":
            note(f"the file is not UTF-8, and was read as {encoding}")
    decoder = codecs.getincrementaldecoder(encoding)()
    for data in chain(filter(None, [block]), blocks, [b""]):
        try:
            yield decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            yield error.object[: error.start].decode(encoding, "replace")
            bad = error.object[error.start : error.end]
            raise ValueError(f"{show(bad)} is not {encoding} text; repair the file or set the encoding") from None


def _unicode_encoding(start: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows by the zero byte beside each ASCII character.
    even, odd = start[:64:2], start[1:64:2]
    for zeros, others, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > len(zeros) / 8 + 2 * others.count(0) and (zeros.count(0) > 1 and others[0]):
            return encoding
    return None


def _guess(block: bytes) -> str:
    as_utf8 = codecs.getincrementaldecoder("utf-8")("replace").decode(block, final=len(block) < 1 << 18)
    bad = as_utf8.count("\ufffd") - block.count("\ufffd".encode())
    if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) >= 2 * bad:
        return "utf-8"  # if it is damaged, another encoding would hide that
    outside_ascii = len(block.translate(None, bytes(range(128))))
    # Statistics are unreliable on a few accents, which is all that Western text has.
    if sum(map(len, re.findall(_NOT_WESTERN, block))) <= outside_ascii / 10:
        return "cp1252"
    from charset_normalizer import from_bytes

    evidence = b"\n".join(line for line in block.splitlines() if not line.isascii())
    best = from_bytes(evidence, cp_isolation=_LEGACY, preemptive_behaviour=False).best()
    if best is None or outside_ascii < _ENOUGH_TO_GUESS:
        maybe = f" (perhaps {best.encoding})" if best else ""
        raise ValueError(f"the text is not UTF-8, and its encoding is unclear{maybe}; set the encoding")
    return best.encoding
