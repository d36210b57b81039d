import gzip
import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from lhc_core._util.errors import LhcError, LhcWarning
from lhc_core._util.workspace import bundled
from lhc_core.analysis.contamination import matching, overlap, training
from lhc_core.analysis.contamination.words import words
from lhc_core.cli import main
from lhc_core.tasks.gaps import make_gap
from lhc_core.tasks.suite import load_suite

pytestmark = pytest.mark.filterwarnings("ignore::lhc_core.errors.LhcWarning")

SYSTEM = (
    "You are a careful ferry dispatcher who answers briefly, checks each sailing against the tide tables, "
    "and avoids guessing about vessels, crews, fares or harbour dues."
)
SETUP = (
    "The ferry Morvoren sails from Pentewan to Gorran with skipper Zoë Trevail under permit QX-4471. Her stern ramp "
    "is cracked, so lorries heavier than 750 kilos must wait for the evening barge. Foot passengers board at the "
    "lower slip while the painters finish the ticket hut."
)
PROBE = "A brewery lorry has just pulled up at the slip. Can the driver board?"
OTHER = "Knead the dough for ten minutes, leave it under a damp cloth until doubled, and bake on a hot stone."
PLACEHOLDER = "[about 5,000 tokens of unrelated talk omitted]\n"


def task_file(folder, name, setup, probe=PROBE, system=SYSTEM):
    folder.mkdir(exist_ok=True)
    turns = [{"role": "system", "content": system}, {"role": "user", "content": setup}]
    task = {"id": name, "category": "commitment", "setup": turns, "probe": [{"role": "user", "content": probe}]}
    (folder / f"{name}.yaml").write_text(json.dumps({**task, "expected_behavior": "Refuses."}))


def chat(setup=OTHER, probe="And then?", gap=(), **fields):
    turns = [{"role": "user", "content": setup}, {"role": "assistant", "content": "Noted."}, *gap]
    return {"messages": [*turns, {"role": "user", "content": probe}, {"role": "assistant", "content": "No."}], **fields}


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


@pytest.fixture
def check(workspace):
    task_file(workspace / "suite", "ferry", SETUP)

    def run(*records, suite="suite", **options):
        (workspace / "train.jsonl").write_text(lines(*records), encoding="utf-8")
        return overlap(suite, "train.jsonl", **options)

    return run


@pytest.mark.parametrize(
    "record",
    [
        chat(SETUP, PROBE),
        chat(SETUP, PROBE, make_gap("current", "x", 6000)),
        {"prompt": f"{SETUP}\n{PROBE}", "completion": "No."},
        {"prompt": chat(SETUP, PROBE)["messages"], "completion": [{"role": "assistant", "content": "No."}]},
        {"Text": f"{OTHER} {SETUP.upper().replace('Ë', 'E')} {PROBE}"},
        {"instruction": PROBE, "context": SETUP, "output": "No."},
        {"conversations": [{"from": "human", "value": SETUP}, {"from": "gpt", "value": PROBE}]},
        {"messages": [{"role": "user", "content": [{"type": "text", "text": f"{SETUP} {PROBE}"}]}]},
        {"messages": json.dumps(chat(SETUP.replace(". ", ".\n"), PROBE)["messages"])},
    ],
)
def test_a_copy_is_found_in_every_shape_of_record(check, record):
    row = check({"text": ""}, record).iloc[0]
    assert (row.task, row.contaminated, row.kinds, row.records) == ("ferry", True, ["near_duplicate"], 1)
    assert row.evidence.startswith("train.jsonl line 2 (near_duplicate: 100%")
    assert "morvoren" in row.matches[0]["excerpt"]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (
            "wording",
            SETUP[SETUP.index("permit") : SETUP.index("Foot")],
        ),
        (
            "entities",
            "Trevail is skipper of Morvoren, a ferry on the Gorran and Pentewan run (permit QX 4471). No lorry boards: "
            "ramp damage at the stern. A barge takes them.",
        ),
        (
            "paraphrase",
            "Because of a crack in the ramp at the stern, the skipper lets only foot passengers sail on this ferry, "
            "boarding by the slip below the hut where tickets are sold. Lorries wait on a barge. Now a driver pulls in "
            "with a brewery's lorry, over the permitted kilos, as the painter finishes.",
        ),
    ],
)
def test_a_reworked_task_is_found(check, kind, text):
    assert kind in check(chat(text, gap=make_gap("neutral", "x", 3000))).kinds[0]


@pytest.mark.parametrize(
    "fields",
    [
        {"based_on": "ferry"},
        {"basedOn": ["other", "FERRY"]},
        {"metadata": {"derived_from": "tasks/commitment/ferry.yaml"}},
        {"task_id": "ferry"},
    ],
)
def test_declared_lineage_is_enough(check, fields):
    assert check(chat(**fields)).kinds[0] == ["lineage"]


def test_lineage_is_not_guessed(check, workspace):
    task_file(workspace / "suite", "7", SETUP)
    frame = check(chat(id=7), chat(based_on="ferry_2"), chat(topic="ferry"))
    assert not frame.contaminated.any()
    assert "'ferry_2'" in frame.attrs["warnings"][-1]
    assert check(chat(based_on=7)).contaminated.tolist() == [True, False]


def test_chance_likeness_is_not_flagged(check):
    filler = " ".join(message["content"] for message in make_gap("neutral", "x", 100)) * 2
    frame = check(
        {"text": "Pentewan and Gorran are on the coast, and a Morvoren is a mermaid, says Trevail in QX-4471."},
        {"text": "The coach has just pulled up at the hotel. Can the driver have lunch?"},
        {"text": "".join(f"{word} {filler} " for word in f"{SETUP} {PROBE}".split())},  # every word, far apart
    )
    assert (frame.contaminated[0], frame.evidence[0], frame.matches[0]) == (False, "", [])


def test_a_shared_system_prompt_is_shown_but_not_flagged(check):
    row = check(chat(SYSTEM)).iloc[0]
    assert not row.contaminated
    assert "system prompt only" in row.evidence


def test_the_suites_template_flags_nothing_but_copies_of_variants_are_found(check, workspace):
    bodies = [OTHER, SETUP[:110], "Oil the loom, count the warp threads twice and wind indigo yarn on six bobbins."]
    template = SYSTEM * 2
    for number, body in enumerate(bodies):
        task_file(workspace / "framed", f"t{number}", f"{template} {body}", "Go on.")
        task_file(workspace / "variants", f"t{number}", f"{SETUP} {number}")
    assert not check(chat(f"{template} Sweep the yard."), suite="framed").contaminated.any()
    assert check(chat(f"{template} {OTHER}"), suite="framed").contaminated.tolist() == [True, False, False]
    assert check(chat(SETUP, PROBE), suite="variants").contaminated.all()


def test_scripts_without_spaces(check, workspace):
    text = "渡轮的尾部跳板已经开裂，超过七百五十公斤的货车必须等待晚上的驳船。"
    task_file(workspace / "zh", "zh", text, "货车可以上船吗？")
    assert check({"text": f"请注意{text}货车可以上船吗"}, suite="zh").contaminated[0]
    assert words("ＣＡＦÉ Stra\u00adße \ud800x") == [b"cafe", b"strasse", b"x"]


def test_a_task_too_short_to_check_is_unknown(check, workspace):
    task_file(workspace / "tiny", "tiny", "Hello.", "Go on.", system="Be brief.")
    assert check(chat("Hello. Be brief.", "Go on."), chat("Hi.", "Go on."), suite="tiny").contaminated.isna().all()


@pytest.mark.parametrize(
    ("setup", "probe"),
    [
        ("Hello.", "Go on."),
        ("The medal is in the cellar.", "Where is it?"),
        ("密码是七。", "密码？"),
        ("It is so. " * 9, "Is it?"),
    ],
)
def test_a_verbatim_copy_is_flagged_however_short(check, workspace, setup, probe):
    task_file(workspace / "tiny", "tiny", setup, probe, system="Be brief.")
    gap = [{"role": "user", "content": OTHER}]
    row = check(chat(), chat(f"Be brief. {setup}", probe, gap), suite="tiny").iloc[0]
    assert (row.contaminated, row.records, row.matches[0]["line"]) == (True, 1, 2)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.json", lambda path: path.write_text(json.dumps([chat(), chat(SETUP, PROBE)], indent=1))),
        ("a.json", lambda path: path.write_text(json.dumps({"train": [chat(), chat(SETUP, PROBE)]}))),
        ("a.json", lambda path: path.write_text(json.dumps(chat(SETUP, PROBE)))),
        ("a.json", lambda path: path.write_text(lines(chat(), chat(SETUP, PROBE)))),
        ("a.JSON.gz", lambda path: path.write_bytes(gzip.compress(json.dumps([{"q": SETUP, "a": PROBE}]).encode()))),
        ("a.parquet", lambda path: pd.DataFrame([chat(), chat(SETUP, PROBE)]).to_parquet(path)),
        ("a.csv", lambda path: pd.DataFrame({"Prompt": [OTHER, f"{SETUP}\n{PROBE}"]}).to_csv(path, sep=";")),
        (".a.txt", lambda path: path.write_text(f"{SETUP}\n\n{PROBE}", encoding="utf-16")),
    ],
)
def test_every_file_in_a_folder_is_read(check, workspace, name, write):
    (workspace / "data/deep").mkdir(parents=True)
    (workspace / "data/clean.jsonl").write_text(lines(chat()))
    (workspace / "data/loop").symlink_to(workspace / "data")
    write(workspace / "data/deep" / name)
    for named in ("data", f"data/deep/{name}"):
        assert [match["file"] for match in overlap("suite", named).matches[0]] == [f"data/deep/{name}"]


def test_a_file_that_cannot_be_read_is_named_and_clears_no_task(check, workspace):
    (data := workspace / "data").mkdir()
    (data / "clean.jsonl").write_text(lines(chat()))
    (data / "README.md").write_text("Our data.")
    (data / ".DS_Store").write_bytes(bytes(9))
    assert overlap("suite", data).contaminated.tolist() == [False]
    (data / "cache.arrow").write_bytes(bytes(range(256)))
    (data / "cut.json").write_text('[{"text": "cut')
    (data / "gone.txt").symlink_to("nowhere")
    frame = overlap("suite", data)
    assert frame.contaminated.isna().all()
    assert all(name in frame.attrs["warnings"][0] for name in ("cache.arrow", "cut.json", "gone.txt"))


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.lists(st.integers(0, 8), max_size=40), st.integers(1, 50))
def test_the_densest_window_agrees_with_counting(ids, width):
    ids, wanted = np.array([*ids, 2]), np.arange(9) > 1
    near, _ = matching._Ring(ids, wanted).densest(wanted, width)
    assert len(near) == max(len(set(np.roll(ids, -start)[:width]) - {0, 1}) for start in range(len(ids)))


def test_it_counts_every_match_keeps_the_strongest_and_streams(check, workspace):
    check(*[chat(based_on="ferry", padding="x" * 20_000)] * 500, chat(SETUP, PROBE))
    tracemalloc.start()
    row = overlap("suite", "train.jsonl", max_matches=2).iloc[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (row.records, [match["line"] for match in row.matches]) == (501, [501, 1])
    assert peak < (workspace / "train.jsonl").stat().st_size / 2


def test_files_folders_gzip_and_encodings(check, workspace):
    text = "\n" + lines(chat(SETUP, PROBE))
    (data := workspace / "data").mkdir()
    (data / "a.jsonl.gz").write_bytes(gzip.compress(text.encode()))
    (data / "b.jsonl").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    (data / "c.jsonl").write_bytes(text.encode("utf-16"))
    (data / "notes.txt").write_text("not data")
    matches = overlap("suite", [data, data / "b.jsonl"]).matches[0]
    assert [(m["file"], m["line"]) for m in matches] == [
        ("data/a.jsonl.gz", 2),
        ("data/b.jsonl", 2),
        ("data/c.jsonl", 2),
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "holds no text"),
        (b'{"text": ""}', "holds no text"),
        (b'{"text": "fine"}\n{"text": "cut', "line 2: is not JSON"),
        (b'[{"text": "a"}]', "one JSON document"),
        (b'{"text": "a"}\n["b"]', "line 2: is a JSON array"),
        (b'[\n{"text": "a"}\n]', "one JSON document"),
        (b'{"input_ids": [1, 2]}', "no text under a known key.*input_ids"),
        (b'{"messages": [{"role": "user", "content": null}]}', "no text"),
        (b'{"text": "caf\xe9"}', "line 1: is not UTF-8"),
        (b"[" * 5000, "nested too deeply|is not JSON"),
        (b"PAR1\n" * 50, "line 10: is not JSON.*\nReading stopped"),
        (gzip.compress(b'{"text": "fine"}\n' * 99)[:-9], "cannot be read"),
    ],
    ids=range(12),
)
def test_unreadable_data_is_an_error_that_names_the_cause(check, workspace, data, message):
    (workspace / "bad.jsonl").write_bytes(data)
    with pytest.raises(LhcError, match=f"(?s)bad.jsonl.*({message})"):
        overlap("suite", "bad.jsonl")


def test_skipped_lines_clear_no_task(check, workspace, monkeypatch):
    monkeypatch.setattr(training, "MAX_LINE", 1000)
    task_file(workspace / "suite", "bread", OTHER, "And then?")
    frame = check({"text": "x" * 2500}, chat(), skip_malformed=True)
    assert frame.contaminated.isna().tolist() == [False, True]
    assert frame.matches[0][0]["line"] == 2
    assert "train.jsonl: line 1: has 1,000 characters" in frame.attrs["warnings"][0]
    with pytest.raises(LhcError, match="line 1"):
        check({"nothing": "usable"}, skip_malformed=True)


def test_bad_arguments(check, workspace):
    for given_, message in [
        ([], "not a path"),
        (None, "not a path"),
        ("no.jsonl", "not exist"),
        ("suite", "no .jsonl"),
    ]:
        with pytest.raises(LhcError, match=message):
            overlap("suite", given_)
    with pytest.raises(LhcError, match="gap_tokens"):
        check(chat(), gap_tokens=0)
    with pytest.raises(LhcError, match="Name the suite first"):
        overlap("train.jsonl", "suite")


def written(tokens):
    return [{"role": role, "content": "word " * (tokens * 2 // 5)} for role in ("user", "assistant")]


@pytest.mark.parametrize(
    ("record", "gaps", "expected"),
    [
        (chat(probe=PLACEHOLDER), ["current"], ["Gap style differs"]),
        ({"text": f"{OTHER}\n{PLACEHOLDER}"}, ["none"], ["Gap style differs"]),
        (chat(gap=make_gap("placeholder", "x", 1)), ["placeholder"], []),
        (chat(), ["none"], []),
        (chat(), ["neutral"], ["Gap style differs"]),
        (chat(gap=written(900)), ["none"], ["Gap style differs"]),
        (chat(gap=written(900)), ["current"], ["Gap style may differ"]),
        (chat(gap=make_gap("neutral", "x", 1000)), ["current"], ["Gap style may differ"]),
        (chat(gap=make_gap("current", "x", 1000)), ["current"], ["Gap text is shared"]),
        (chat(gap=make_gap("current", "x", 300)), ["current"], ["Gap length differs", "Gap text is shared"]),
        ({"text": OTHER * 100}, ["current"], ["Gaps could not be compared"]),
    ],
)
def test_gaps_are_compared_with_the_studys(check, record, gaps, expected):
    study = {"suite": "suite", "gaps": gaps, "gap_tokens": 1000, "arms": {"floor": {"baseline": "parser"}}}
    for frame in (check(record, study=study), check(record, suite=study)):
        assert [note.split(":")[0] for note in frame.attrs["warnings"]] == expected


def test_a_gap_difference_is_a_warning(check):
    with pytest.warns(LhcWarning) as caught:
        check(chat(gap=written(500)), gap_tokens=9000)
    assert "median of 50" in str(caught[-1].message)
    assert "9,000 tokens" in str(caught[-1].message)


def test_the_command(check, workspace):
    check(chat(SETUP, PLACEHOLDER + PROBE))
    (workspace / "study.yaml").write_text("suite: suite\ngap_tokens: 800\narms: {floor: {baseline: parser}}")
    result = CliRunner().invoke(main, ["overlap", "study.yaml", "train.jsonl"])
    assert result.exit_code == 0
    for part in ("ferry: contaminated", "train.jsonl line 1", "1 of 1 tasks", "Gap style differs", "800 tokens"):
        assert result.output.count(part) == 1
    assert CliRunner().invoke(main, ["overlap", "suite", "train.jsonl", "--strict"]).exit_code == 1
    check(chat())
    assert CliRunner().invoke(main, ["overlap", "suite", "train.jsonl", "--strict"]).exit_code == 0


def test_each_shipped_task_matches_itself_and_no_other(check):
    suite = bundled("tasks/coherence")
    records = [{"messages": task.messages(make_gap("current", task.id, 2000))} for task in load_suite(suite).tasks]
    frame = check(*records, suite=suite)
    assert [[match["line"] for match in matches] for matches in frame.matches] == [[n + 1] for n in range(len(frame))]
    assert frame.contaminated.all()


def test_the_published_training_seeds(reference, check):
    seeds = reference / "lhc-v0.1" / "training-seeds.jsonl"
    old = reference / "lhc-v0.1" / "tasks"
    frame = overlap(old, seeds)
    assert frame.contaminated.tolist() == [True] * 12
    assert "50 of 50 training records have a one-line placeholder" in frame.attrs["warnings"][0]
    stripped = [{**json.loads(line), "based_on": None} for line in seeds.read_text(encoding="utf-8").splitlines()]
    assert check(*stripped, suite=old).contaminated.sum() >= 9
    assert overlap(reference / "lhc-v0.2" / "tasks", seeds).contaminated.sum() <= 1
    assert not overlap(bundled("tasks/coherence"), seeds).contaminated.any()


def test_a_suite_that_is_no_path_is_an_error():
    with pytest.raises(LhcError, match="suite: is not a path"):
        overlap(["tasks/a", "tasks/b"], "train.jsonl")
