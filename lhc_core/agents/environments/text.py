"""Made-up names for generators, and the inverse of `str.format` for oracles."""

import random
import re
from string import Formatter


class Names:
    """Pronounceable words that cannot be guessed, and never the same one twice."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._used: set[str] = set()

    def word(self) -> str:
        return self._fresh(["bdfgklmnprstvz", "aeiou"] * 3)

    def code(self) -> str:
        return self._fresh(["ABCDEFGHJKLMNPQRSTUVWXYZ"] * 2 + ["23456789"] * 4)

    def _fresh(self, alphabets: list[str]) -> str:
        while (name := "".join(map(self._rng.choice, alphabets))) in self._used:
            pass
        self._used.add(name)
        return name


def read_back(template: str, text: str) -> list[dict[str, str]]:
    """The fields of every place where `text` holds a filled-in `template`, which must end in literal text."""
    pattern, seen = "", set()
    for literal, name, _, _ in Formatter().parse(template):
        pattern += re.escape(literal)
        if name:
            pattern += f"(?P={name})" if name in seen else f"(?P<{name}>.+?)"
            seen.add(name)
    return [match.groupdict() for match in re.finditer(pattern, text)]
