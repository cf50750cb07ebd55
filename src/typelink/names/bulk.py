"""The keys of millions of names, most of which need no parsing."""

from collections.abc import Sequence

from typelink.names.forms import _FRONT, LEGAL_FORMS, key

_LAST_WORDS = frozenset([*LEGAL_FORMS.lower().split(), "(the)"])
_DROPPED = bytes(
    code for code in range(128) if not chr(code).isalnum() and chr(code) not in "\n+#_"
)


def letters(names: Sequence[str]) -> list[str]:
    """Each name's `key` without spaces. The names have single spaces, and only between words."""
    text = _FRONT.sub("\n", "\n".join(["", *names])).encode(errors="replace")
    plain = text.lower().translate(None, _DROPPED).decode().split("\n")[1:]
    return [
        own
        if name.isascii()
        and own.isalnum()
        and "'" not in name[-2:]
        and name[name.rfind(" ") + 1 :].replace(".", "").rstrip(",").lower() not in _LAST_WORDS
        else key(name).replace(" ", "")
        for name, own in zip(names, plain, strict=True)
    ]
