import numpy as np
import pandas as pd
import pytest

import lhc_core as lhc


def run_of(chances, tasks=100):
    rng = np.random.default_rng(1)
    rows = [(arm, f"t{n}", int(rng.random() < chance)) for arm, chance in chances.items() for n in range(tasks)]
    pd.DataFrame(rows, columns=["arm", "task", "correct"]).to_csv("scores.csv", index=False)
    return lhc.load("scores.csv")


def test_the_luckiest_of_equal_checkpoints_is_not_called_better():
    run = run_of({"base": 0.5, **{f"step-{n}": 0.5 for n in range(12)}})
    result = lhc.checkpoints(run)
    assert list(result.table["arm"]) == [f"step-{n}" for n in range(12)]
    alone = lhc.compare(run, result.best.a, "base", metric="correctness", level=1 - 0.05 / 12)
    assert (result.best.delta, result.best.low) == (result.table["delta"].max(), alone.low)
    assert result.best.low < 0
    assert result.held_out < result.best.delta - 0.02


def test_a_clear_winner_keeps_its_gain():
    result = lhc.checkpoints(run_of({"early": 0.3, "late": 0.9, "base": 0.3}))
    assert (result.best.a, result.best.b) == ("late", "base")
    assert result.held_out == pytest.approx(result.best.delta)
    assert result.best.low > 0.3
    assert result.plot()
    assert "best of 2" in result._repr_html_()
    assert not lhc.checkpoints(run_of({"late": 0.9, "base": 0.3}))
