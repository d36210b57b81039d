"""The error that a user can fix, and the warning that a user should read."""

import difflib
from collections.abc import Iterable
from os import PathLike


class LhcError(Exception):
    """A problem in the user's input or set-up. Its text names the file, the field and the remedy."""

    def __init__(
        self,
        problem: str,
        *,
        file: str | PathLike[str] | None = None,
        field: str | None = None,
        remedy: str | None = None,
    ) -> None:
        self.problem, self.file, self.field, self.remedy = problem, file, field, remedy
        text = ": ".join(str(part) for part in (file, field, problem) if part)
        super().__init__(f"{text.rstrip('.')}. {remedy}" if remedy else text)

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback, which would hold nothing but our frames and local paths."""
        return [f"LhcError: {self}"]


class LhcWarning(UserWarning):
    """Something was done that changes how a result must be read."""


def suggest(given: object, choices: Iterable[object]) -> str:
    """A remedy for a name that is not among `choices`: the nearest one, then all of them."""
    names = [str(choice) for choice in choices]
    folded = {name.lower(): name for name in names}
    close = difflib.get_close_matches(str(given).lower(), folded, n=1)
    hint = f"Did you mean {folded[close[0]]!r}? " if close else ""
    more = f" and {len(names) - 30} more" if len(names) > 30 else ""
    return f"{hint}Choose from: {', '.join(names[:30]) or '(nothing)'}{more}."
