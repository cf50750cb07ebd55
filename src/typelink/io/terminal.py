"""Users' text on a terminal."""

import re

_ACTIVE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)  # control codes, line breaks, changes of direction, and halves of a character


def printable(text: str, keep: str = "") -> str:
    """Text with whatever a terminal would act on written as an escape, such as `\\x1b`.

    `keep` lists the characters to leave alone, such as the line feeds of a message.
    """
    return _ACTIVE.sub(lambda each: each[0] if each[0] in keep else ascii(each[0])[1:-1], text)
