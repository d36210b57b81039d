"""Which failures to attribute."""

from numbers import Integral

import pandas as pd

from lhc_core._util.errors import LhcError
from lhc_core._util.hashing import digest
from lhc_core.store.episodes import Episodes, by_gap

as_episodes = by_gap  # released notebooks import it from here


def failures(episodes: Episodes, sample: int | None, seed: int) -> pd.DataFrame:
    """The failed episodes, or a simple random sample of them. A larger sample contains a smaller one."""
    failed = episodes.outcomes[episodes.outcomes["success"].eq(False).fillna(False)]
    if sample is None:
        return failed
    if isinstance(sample, bool) or not isinstance(sample, Integral) or sample < 1:
        raise LhcError(f"is {sample!r}", field="sample", remedy="Give a number of failures, or None for all.")
    chosen = sorted(failed["id"], key=lambda name: digest([seed, name]))[:sample]
    return failed[failed["id"].isin(chosen)]
