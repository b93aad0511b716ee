"""Lists of words that hint at something, kept in a TOML file with a table for each language.

Commas part phrases, a * stands for any letters, and case and accents do not matter.
"""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from billtray.domain.text import fold


class Cues(NamedTuple):
    filename: str

    def pattern(self, key: str) -> str:
        """Matches any phrase under this key, in any language, in folded text."""
        return _pattern(self.filename, key)

    def found(self, key: str, folded: str) -> bool:
        return re.search(self.pattern(key), folded) is not None


@cache
def _languages(filename: str) -> list[dict[str, str]]:
    return list(tomllib.loads(files(__package__).joinpath(filename).read_text(encoding="utf-8")).values())


@cache
def _pattern(filename: str, key: str) -> str:
    listed = (each for words in _languages(filename) if key in words for each in words[key].split(","))
    phrases = sorted({" ".join(fold(each).split()) for each in listed}, key=lambda each: (-len(each), each))
    return rf"\b(?:{'|'.join(each.replace('*', '[a-z]*') for each in phrases)})(?![a-z])"
