"""No file, however damaged or large, gives anything but results or an error that names it."""

import gzip
import json
import os
import random
import shutil
import time
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import lhc_core as lhc
from lhc_core.analysis.contamination.training import read_records
from lhc_core.importers import files, sheets, suites
from lhc_core.importers.suites import open_suite
from tests.support import harnesses as h
from tests.support.episodes import load, write_lines

WRITERS = {
    **h.WRITERS,
    "spans": lambda at: h.spans(f"{at}/spans.jsonl", "genai", otlp=True),
    "openinference": lambda at: h.spans(f"{at}/spans.jsonl", "openinference", otlp=False),
    "openhands": lambda at: [h.dump(f"{at}/{sdk}.json", h.openhands_events(sdk)) for sdk in (True, False)],
    "dialects": lambda at: write_lines(f"{at}/log.jsonl", [{"messages": each} for each in h.DIALECTS.values()]),
    "conversation": lambda at: h.dump(f"{at}/chat.json", h.DIALECTS["responses"]),
}
ODD = [None, True, -1, 1.5, 10**30, float("inf"), float("nan"), "", "x", "\ud800", [], [None], ["x"], {}, {"x": {}}]
ROUNDS = int(os.environ.get("LHC_DAMAGE_ROUNDS", 12))


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def damage(path, draw):
    """One value is replaced or taken out; or the file is cut short."""
    text = path.read_text()
    values = [json.loads(part) for part in (text.splitlines() if path.suffix == ".jsonl" else [text])]
    holder, key = draw.choice(list(places(values)))
    if (kind := draw.random()) < 0.2:
        del holder[key]
    else:
        holder[key] = "DEEP" if kind < 0.3 else draw.choice(ODD)
    depth = draw.choice([400, 100_000])
    text = "\n".join(map(json.dumps, values)).replace('"DEEP"', "[" * depth + "]" * depth)
    path.write_text(text[: draw.randint(0, len(text))] if kind > 0.9 else text)


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_gives_results_or_an_error_that_names_it(name):
    WRITERS[name]("whole")
    whole = load("whole").outcomes
    for seed in range(ROUNDS):
        draw, folder = random.Random(seed), shutil.copytree("whole", f"damaged-{seed}")
        damage(draw.choice(sorted(Path(folder).rglob("*.*"))), draw)
        try:
            episodes = load(folder)
        except lhc.LhcError as error:
            assert error.file and error.remedy, seed
        else:
            assert episodes.outcomes["id"].is_unique, seed
            assert episodes.outcomes["success"].sum() <= whole["success"].sum() + 1, seed
            assert episodes.attempts["score"].dropna().between(0, 1).all(), seed


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(files, "MAX_UNPACKED", 1 << 20)


@pytest.mark.parametrize("name", ["log.jsonl.gz", "log.json.gz", "scores.csv.gz", "run.traj.gz", "book.xlsx.gz"])
def test_a_file_that_unpacks_too_far_is_refused_before_it_is_held(small_limit, name):
    Path(name).write_bytes(gzip.compress(b"a" * (32 << 20)))
    load = lhc.load
    tracemalloc.start()
    with pytest.raises(lhc.LhcError, match=f"{name}: unpacks to more than"):
        load(name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16 << 20


@pytest.mark.parametrize("name", ["book.xlsx", "log.eval"])
def test_so_is_an_archive(small_limit, name):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", " " * (8 << 20))
    with pytest.raises(lhc.LhcError, match=f"{name}: unpacks to more than"):
        lhc.load(name)


def test_so_is_parquet_that_repeats_one_long_value(small_limit):
    frame = pd.DataFrame({"arm": "a", "task": range(200), "score": 1, "response": "a" * 100_000})
    frame.to_parquet("t.parquet", compression="zstd")
    with pytest.raises(lhc.LhcError, match="unpacks to more than"):
        lhc.load("t.parquet")


def test_deep_nesting_costs_a_line_of_json_lines_and_the_whole_of_a_document():
    deep = '{"success": true, "x": ' + "[" * 100_000 + "]" * 100_000 + "}"
    episodes = load(write_lines("log.jsonl", [{"success": True}, deep]))
    assert (len(episodes), list(episodes.problems["problem"])) == (1, [files.TOO_DEEP])
    with pytest.raises(lhc.LhcError, match="nests deeper"):
        load(write_lines("log.json", [deep]))


def repeated(value, n):
    return pa.DictionaryArray.from_arrays(np.zeros(n, "int32"), [value])


BOMBS = {
    "a long value in every row": lambda: repeated("a" * 100_000, 100_000),
    "a long value many times in one row": lambda: pa.ListArray.from_arrays([0, 10**5], repeated("a" * 10**5, 10**5)),
    "in messages": lambda: pa.ListArray.from_arrays(
        [0, 10**5], pa.StructArray.from_arrays([repeated("a" * 10**5, 10**5)], ["content"])
    ),
    "millions of rows": lambda: repeated("a", 3_000_000),
}
READERS = {"suite": open_suite, "scores": lhc.load, "training": lambda path: list(read_records({Path(path): True}))}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("typed", [True, False])
@pytest.mark.parametrize("bomb", BOMBS)
def test_every_reader_of_parquet_refuses_a_small_file_that_unpacks_hugely_before_it_makes_a_row(bomb, typed, reader):
    parquet.write_table(pa.table({"prompt": BOMBS[bomb]()}), "t.parquet", compression="zstd", store_schema=typed)
    assert Path("t.parquet").stat().st_size < 100_000
    start = time.process_time()
    with pytest.raises(lhc.LhcError, match=r"t\.parquet: (unpacks to more than|has more than [\d,]+ rows)"):
        READERS[reader]("t.parquet")
    assert time.process_time() - start < 2


def test_token_ids_do_not_count_against_training_data(monkeypatch):
    monkeypatch.setattr(sheets, "MAX_CELLS", 10)
    pd.DataFrame({"text": ["Hello."], "attention_mask": [[1] * 100_000]}).to_parquet("t.parquet")
    assert [record.text for record in READERS["training"]("t.parquet")] == ["Hello."]


@pytest.mark.parametrize("reader", READERS)
def test_a_workbook_s_sheets_share_its_limit(monkeypatch, reader):
    monkeypatch.setattr(sheets, "MAX_CELLS", 9000)
    with pd.ExcelWriter("t.xlsx") as book:
        for name in "ab":
            pd.DataFrame({"prompt": ["a"]}).to_excel(book, sheet_name=name, startrow=6000)
    with pytest.raises(lhc.LhcError, match="has more than 9,000 cells"):
        READERS[reader]("t.xlsx")


@pytest.mark.parametrize("name", ["s.csv", "s.jsonl"])
def test_a_suite_has_a_limit_on_its_rows(monkeypatch, name):
    monkeypatch.setattr(suites, "MAX_ROWS", 2)
    Path(name).write_text("prompt\na\nb\nc\n" if name == "s.csv" else '{"prompt": "a"}\n' * 3)
    with pytest.raises(lhc.LhcError, match="has more than 2 rows"):
        open_suite(name)
