"""Progress as plain text on standard error, which terminals, notebooks and `lhc run` can all show."""

import sys

from tqdm import tqdm


def bar(label: str, total: int, *, done: int = 0, unit: str = "response", shown: bool = True) -> tqdm:
    live = sys.stderr.isatty() or "ipykernel" in sys.modules
    return tqdm(
        desc=label,
        total=total,
        initial=done,
        unit=unit,
        smoothing=0,
        miniters=0,
        mininterval=0.5 if live else 10,
        ncols=100,
        disable=not shown or done >= total,
    )


def say(text: str) -> None:
    tqdm.write(text, file=sys.stderr)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
