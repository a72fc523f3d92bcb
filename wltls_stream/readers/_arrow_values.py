"""Turn Arrow's columns into the values that a record has."""

import json
from collections.abc import Callable
from typing import Any

Convert = Callable[[Any], Any]


def class_names(schema: Any) -> dict[str, list[str]]:
    """Return the names of each column whose numbers stand for classes, as Hugging Face's datasets records them."""
    try:
        features = json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"].items()
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}
    names = {}
    for column, feature in features:
        match feature:
            case {"names": list(own)} | {"feature": {"names": list(own)}} | [{"names": list(own)}]:
                names[column] = own
    return names


def named_classes(names: list[str]) -> Convert:
    """Return a function from a class's number, or a list of them, to its name. A negative number means no label."""

    def convert(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(convert, value))
        return value if type(value) is not int or value >= len(names) else names[value] if value >= 0 else None

    return convert


def with_dicts(arrow: Any, kind: Any) -> Convert | None:
    """Return a function that turns the maps in a value of that type into dicts, or None if the type has no map.

    pyarrow gives a map as a list of pairs, whose keys would not be tied to their values.
    """
    if arrow.types.is_map(kind):
        inner = with_dicts(arrow, kind.item_type) or (lambda value: value)
        return lambda pairs: None if pairs is None else {str(key): inner(value) for key, value in pairs}
    if arrow.types.is_struct(kind):
        fields = {field.name: convert for field in kind if (convert := with_dicts(arrow, field.type))}
        return (lambda row: row and row | {name: fields[name](row[name]) for name in fields}) if fields else None
    if (arrow.types.is_list(kind) or arrow.types.is_large_list(kind)) and (each := with_dicts(arrow, kind.value_type)):
        return lambda items: items and list(map(each, items))
    return None


def spelled_bytes(value: Any) -> str | None:
    """Return an id's bytes in hexadecimal, or a UUID as it is usually written."""
    return None if value is None else value.hex() if isinstance(value, bytes) else str(value)
