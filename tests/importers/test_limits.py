"""No file, however damaged or large, gives anything but results or an error that names it."""

import gzip
import json
import os
import random
import shutil
import tracemalloc
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import lhc_core as lhc
from lhc_core.importers import files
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
