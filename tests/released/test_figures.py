"""A method version excuses a released figure in `lhc verify`. Here, only the corrections that are listed do."""

import json
import re
from contextlib import closing

import pytest

from lhc_core.journal.entry import own_files
from lhc_core.journal.figures import differences
from lhc_core.journal.recomputing import Recomputer
from lhc_core.store.entries import read_entry
from tests.released.test_workspace import ENTRIES, assert_refused, entry

pytestmark = [pytest.mark.usefixtures("released"), pytest.mark.filterwarnings("ignore::lhc_core.LhcWarning")]

# Patterns of the places that a correction moved, each with its reason. A place starts with the function's name:
# `compare.low`, `leaderboard[2].high`, `the length of audit`. Sentences may be reworded without being listed.
CORRECTED = [
    r"(the length of )?audit_episodes.*",  # episodes get every check that responses get
    r"(reliability_report|failure_shares)\..*(low|high)",  # a base task's levels are one cluster in every interval
    r"(the length of )?failure_shares\.(statuses|by arm).*",  # it counts clusters, and the rules attribute more
    r"reliability_report\.tables\.(paired effect|detector power)\[\d+]\.note",  # the one verdict rule and its checks
    r"break_levels\[\d+]\.earliest",  # fewer than 6 clusters rule out no level
    r"(label_agreement\.kappa|judge_agreement)\[\d+]\.(low|high)",  # responses that are alike count as fewer
    # Lengths are the tasks' own, within a domain, and no longer guessed minutes.
    r"(the length of )?reliability_report\.(length|buckets|tables\.(.*length|rd[cs]|vaf|geom|paired)).*",
    r"label_agreement\.(kappa\[1]|confusion\.meta_awareness).*",  # a dispute over correctness leaves this alone
    r"decide\.gates\[3]\.(value|detail)",  # the harm check is corrected for the number of gaps
    r"(the length of )?(compare|beats_all|ranks)\S*(verdict|beats|beats_all|_rank)",  # guesses need labels
]


@pytest.mark.parametrize("folder", ENTRIES, ids=lambda folder: folder.name.split("-")[1])
def test_what_was_not_corrected_still_recomputes(folder):
    record = read_entry(folder)
    with closing(Recomputer(record["evidence"])) as recomputer:
        changes = [
            change
            for figure in record["figures"]
            for change in differences(figure["result"], recomputer.figure(figure), figure["function"])
        ]
    unlisted = [c for c in changes if not c.is_wording and not any(re.fullmatch(p, c.where) for p in CORRECTED)]
    assert list(map(str, unlisted)) == []


@pytest.mark.parametrize(
    ("name", "function", "change"),
    [
        ("verdict", "compare", lambda figure: figure["result"].update(delta=0.9)),
        ("verdict", "compare", lambda figure: figure.update(method=99)),
        ("verdict", "decide", lambda figure: figure["result"].update(sentence="All gates pass, so ship it.")),
        ("horizon", "horizon_leaderboard", lambda figure: figure["result"][0].update(low=0.99)),
    ],
)
def test_a_released_figure_that_was_edited_and_sealed_again_fails(name, function, change):
    folder = entry(name)
    record = read_entry(folder)
    change(next(figure for figure in record["figures"] if figure["function"] == function))
    (folder / "entry.json").write_text(json.dumps(record))
    (folder / "seal.json").write_text(json.dumps({"format_version": 1, "id": record["id"], "files": own_files(folder)}))
    assert_refused(name, "entry.json: ")
