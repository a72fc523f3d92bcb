"""Labels as JSON values that keep their types."""

import sys
from typing import Any


def label_to_json(label: Any) -> Any:
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(label, numpy.generic) and label.dtype.kind in "biufUS":
        label = label.item()
    kind = type(label)
    if label is None or kind is bool or (kind is int and abs(label) < 2**53):
        return label
    if kind is str:
        # JSON would join two lone surrogates that happen to be neighbours.
        is_plain = label.isascii() or not any("\ud800" <= character <= "\udfff" for character in label)
        return label if is_plain else {"str": label.encode("utf-8", "surrogatepass").hex()}
    if kind is int:
        return {"int": hex(label)}
    if kind is float or kind is bytes:
        return {kind.__name__: label.hex()}
    if kind is tuple:
        return [label_to_json(part) for part in label]
    raise TypeError(
        f"save cannot store the label {label!r:.80}, a {kind.__name__}: it stores str, bytes, int, float, bool"
        " and tuples of these. Use pickle for this model"
    )


def label_from_json(value: Any) -> Any:
    if value is None or type(value) in (str, int, bool):
        return value
    match value:
        case list():
            return tuple(label_from_json(part) for part in value)
        case {"str": str(text)}:
            return bytes.fromhex(text).decode("utf-8", "surrogatepass")
        case {"int": str(text)}:
            return int(text, 16)
        case {"float": str(text)}:
            return float.fromhex(text)
        case {"bytes": str(text)}:
            return bytes.fromhex(text)
    raise ValueError(f"the label {value!r:.80} is impossible")
