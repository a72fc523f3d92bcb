"""The model's errors quote what they were given. An answer over HTTP names the cause and keeps the data out."""

import re
from collections.abc import Collection

# A string as `repr` writes it, or a list of numbers; either may have been cut at 80 characters.
_VALUE = re.compile(r"""(?<!\w)(['"])((?:\\.|(?!\1).){0,79})\1?(?:\.\.\.)?|\[[-\d][-+\d.e, ]{0,78}\]?""")


def without_values(error: Exception, columns: Collection[str], is_list: bool) -> str:
    cause = str(error.args[0]) if isinstance(error, KeyError) else str(error)
    cause = re.sub(r"^row (\d+): ", r"item \1: " if is_list else "", cause)

    def shown(value: re.Match[str]) -> str:
        is_name = value[2] in columns or cause.endswith(
            ("column ", "feature ", "the kind ", "such as "), 0, value.start()
        )
        return value[0] if is_name else "(the value)"

    return _VALUE.sub(shown, cause)
