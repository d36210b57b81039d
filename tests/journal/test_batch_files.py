from pathlib import Path

import pytest

from lhc_core._util.errors import LhcError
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
