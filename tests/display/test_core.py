"""The card, the table renderer, the interval plot and the missing result, which every analysis shares."""

import math
import re
from dataclasses import dataclass

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from matplotlib.colors import to_hex

from lhc_core.analysis.findings import Finding, as_frame
from lhc_core.analysis.missing import Missing
from lhc_core.analysis.result import Card, Result
from lhc_core.analysis.table import Table
from lhc_core.display import style, tables
from lhc_core.stats.intervals import Interval

MARKUP = "<img src=x>"


@dataclass(repr=False)
class Plain(Result):
    card: Card
    sentence = f"{MARKUP} is better."
    findings = as_frame([Finding("prompt_drift", "grave", ("a",), MARKUP, "Run again.")])
    table = pd.DataFrame({"task": [MARKUP], "delta": [0.25]})


def result(*ends):
    return Plain(Card(MARKUP, "no", MARKUP, MARKUP, Interval(*ends, 24), MARKUP, percent=True))


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_a_card_draws_its_interval_to_scale_and_shows_everything_as_text():
    page = result(0.3, -0.2, 0.8)._repr_html_()
    assert 'lhc-range" style="left:0.0%;width:100.0%' in page
    assert 'lhc-point" style="left:50.0%' in page
    assert 'lhc-zero" style="left:20.0%' in page
    assert MARKUP not in page and page.count("&lt;img") == 7
    assert "1 critical" in page


@pytest.mark.parametrize("ends", [(0.0, 0.0, 0.0), (0.5, math.nan, math.nan), (math.nan,) * 3, (2, 1, math.inf)])
def test_a_card_draws_only_what_is_known(ends):
    assert not re.search(r"nan|inf", result(*ends)._repr_html_().partition("</style>")[2])


def test_any_result_has_a_figure_of_its_interval():
    ax = result(0.3, 0.1, 0.5).plot()
    assert ax.collections[0].get_segments()[0][:, 0].tolist() == [0.1, 0.5]
    assert result(math.nan, math.nan, math.nan).plot() is None


def test_a_table_has_words_units_and_dashes():
    frame = pd.DataFrame({"severity": ["grave", None], "rate": [0.5, None], "low": [0.25, None], "high": [1, None]})
    lines = tables.text(frame, headings={"rate": ("Success rate", "percent")}).splitlines()
    assert [" ".join(line.split()) for line in lines] == [
        "Severity Success rate 95% interval",
        "critical 50.0% 25.0% to 100.0%",
        "– – –",
    ]
    assert tables.cell(0.00004) == "4e-05" and tables.cell(-1e-17, "signed") == "+0.000"


def test_a_table_is_still_a_dataframe():
    table = Table.of(pd.DataFrame({"prompt_tokens": [1200.0]}), caption="Tokens")
    assert "1,200" in table._repr_html_() and type(table.head()) is pd.DataFrame


def test_an_arm_keeps_its_colour_whatever_is_beside_it():
    def drawn(*arms):
        table = pd.DataFrame({"arm": arms, "estimate": 0.5, "low": math.nan, "high": math.nan})
        dots = style.interval_plot(table, by="arm").collections[-1]
        return dict(zip(arms, map(to_hex, dots.get_facecolors()), strict=True))

    few, many = drawn("base", "tuned"), drawn("tuned", *"abcdefghijklm", "base")
    assert few.items() <= many.items() and len(set(many.values())) == 15


def test_a_missing_result_is_one_line_and_then_silent(capsys):
    missing = Missing("No labels.")
    assert not missing and "No labels." in missing._repr_html_()
    assert missing.plot() is None and missing.table.empty
    assert [part._repr_html_() + repr(part) for part in (missing.settings, missing.table, missing.a.b())] == [""] * 3
    assert capsys.readouterr().out == ""
