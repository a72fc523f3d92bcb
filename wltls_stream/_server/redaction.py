"""The model's errors quote their input. An HTTP answer must name the cause without repeating the user's data."""

import re
from collections.abc import Collection

# This matches a string as `repr` writes it, or a list of numbers. Either may have been cut at 80 characters.
_VALUE = re.compile(r"""(?<!\w)(['"])((?:\\.|(?!\1).){0,79})\1?(?:\.\.\.)?|\[[-\d][-+\d.e, ]{0,78}\]?""")
_WORDS_BEFORE_A_NAME = "column ", "feature ", "the kind ", "such as "


def redacted_message(error: Exception, columns: Collection[str], is_list: bool) -> str:
    """Return the error's message with every quoted value replaced, except the names of columns, features and kinds."""
    message = str(error.args[0]) if isinstance(error, KeyError) else str(error)
    message = re.sub(r"^row (\d+): ", r"item \1: " if is_list else "", message)

    def redact(value: re.Match[str]) -> str:
        is_name = value[2] in columns or message.endswith(_WORDS_BEFORE_A_NAME, 0, value.start())
        return value[0] if is_name else "(the value)"

    return _VALUE.sub(redact, message)
