from pathlib import Path

import pandas as pd
import pytest

from lhc_core._util.errors import LhcError
from lhc_core.journal.parameters import declared, interpret
from lhc_core.journal.reruns import read_sets


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("sets.yaml", b"- {arm: no, version: '1.10'}\n- {arm: b}\n"),
        ("sets.json", b'[{"arm": "no", "version": "1.10"}, {"arm": "b"}]'),
        ("sets.csv", b"\xef\xbb\xbfarm, version\r\nno, 1.10\r\n\r\nb,\r\n"),
        ("sets.csv", b"arm;version\nno;1.10\nb;\n"),
        ("sets.tsv", b"arm\tversion\nno\t1.10\nb\t\n"),
    ],
)
def test_sets_are_read_as_written(name, data):
    Path(name).write_bytes(data)
    assert read_sets(Path(name), ["arm", "version"]) == [{"arm": "no", "version": "1.10"}, {"arm": "b"}]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("sets.yaml", ""),
        ("sets.yaml", "arm: a"),
        ("sets.yaml", "- a"),
        ("sets.yaml", "- {arm: a, arm: b}"),
        ("sets.yaml", "- {arm: !!binary aGk=}"),
        ("sets.csv", ""),
        ("sets.csv", "arm,arm\na,b"),
        ("sets.csv", "arm,version\na,b,c"),
    ],
)
def test_a_bad_file_is_named(name, text):
    Path(name).write_text(text)
    with pytest.raises(LhcError, match=name):
        read_sets(Path(name), ["arm", "version"])


@pytest.mark.parametrize("last", ["Total,5", "TOTAL:,", "Grand total,9", "Average,2.5", ",5"])
def test_a_row_of_totals_is_not_a_set(last):
    Path("sets.csv").write_text(f"arm,trials\na,2\nb,3\n{last}\n")
    with pytest.raises(LhcError) as caught:
        read_sets(Path("sets.csv"), ["arm", "trials"])
    assert caught.value.field == "line 4"


@pytest.mark.parametrize("last", ["all,5", "mean,7", "c,5", ",4", "total-recall,5"])
def test_a_set_that_only_resembles_one_is_kept(last):
    Path("sets.csv").write_text(f"arm,trials\na,2\nb,3\n{last}\n")
    assert len(read_sets(Path("sets.csv"), ["arm", "trials"])) == 3


def test_numbers_as_a_spreadsheet_writes_them_and_a_workbook():
    clean = [{"arm": "1,5", "margin": 0.05, "sample": 80}, {"arm": "b", "margin": 0.1, "sample": 1200}]
    known = declared('arm = "a"\nmargin = 0.2\nsample = None')
    numeric = [name for name, parameter in known.items() if parameter.may_be_number]
    Path("commas.csv").write_text("arm;margin;sample\n1,5;0,05;80.0\nb;0,1;1200.0\n")
    Path("percent.csv").write_text('arm,margin,sample\n"1,5",5%,80\nb,10%,1200\n')
    pd.DataFrame(clean).to_excel("sets.xlsx", index=False)
    for name in ("commas.csv", "percent.csv", "sets.xlsx"):
        sets = [interpret(values, known, "notebook") for values in read_sets(Path(name), known, numeric=numeric)]
        assert repr(sets) == repr(clean), name


@pytest.mark.parametrize("row", ['0.5,"1,200"', '"0,5",1.200'])
def test_a_number_that_could_be_read_two_ways_is_refused(row):
    Path("sets.csv").write_text(f"margin,trials\n{row}\n")
    with pytest.raises(LhcError, match=r"line 2, trials: '1.200' could be a decimal"):
        read_sets(Path("sets.csv"), names := ["margin", "trials"], numeric=names)
