"""Text from a mail, made fit for one line of a message."""

import re

# With the marks that turn the direction of writing, which could make a line read as something else.
_SPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def one_line(text: str, width: int) -> str:
    """What is too long loses its middle, since subjects that are alike tend to differ at one end."""
    text = _SPACE_OR_CONTROL.sub(" ", text).strip()
    if len(text) <= width:
        return text
    head = width // 2
    return f"{text[:head]}…{text[head + 1 - width :]}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
