"""Each code on a planted fault, and on the nearest thing to it that is no fault."""

import random
from dataclasses import replace

import pytest

import lhc_core as lhc
from lhc_core.analysis.audit.checks import confounds
from tests.support.planted import CHATTER, SERVED, SETUP, knowing_only, planted, prose, scoring

PARSER = {"model": "parser", "backend": "parser", "sampling": {}}


def found(run, code, **options):
    table = lhc.audit(run, **options)
    return list(table[table["code"] == code].itertuples())


def only(run, code):
    (finding,) = found(run, code)
    assert finding.evidence and finding.remedy and finding.message == f"{finding.evidence} {finding.remedy}"
    return finding


def of_tuned(**columns):
    return lambda row: columns if row["arm"] == "tuned" else None


def sampling(**settings):
    return {"sampling": SERVED["sampling"] | settings}


def repeating(row):
    return {"response": prose("tuned", row["n"], row["gap"])} if row["arm"] == "tuned" else None


def test_a_clean_run_has_no_finding():
    table = lhc.audit(planted())
    assert table.empty
    assert list(table.columns[:4]) == ["code", "severity", "arms", "message"]


def test_the_parser_is_deterministic_and_unlike_a_model_by_design():
    def change(row):
        return {"response": prose("parser", row["n"]), "score": 0, "correctness": 0} if row["arm"] == "floor" else None

    run = planted(change, arms=("tuned", "base", "floor"), floor=PARSER)
    assert lhc.audit(run).empty
    assert confounds(run, "tuned", "floor") == []
    assert lhc.audit(run, arms=["floor"]).empty


def test_identical_trials_are_flagged_with_the_effective_n():
    finding = only(planted(repeating), "pseudo_replication")
    assert (finding.severity, finding.arms) == ("grave", ["tuned"])
    assert "24 of 24 prompts" in finding.message
    assert "effective n is 24 responses, not 72" in finding.message


@pytest.mark.parametrize(
    ("identity", "severity", "word"),
    [
        (sampling(temperature=0), "note", "greedy"),
        (sampling(extra_body={"top_k": 1}), "note", "greedy"),
        ({"sampling": {}, "server": {"defaults": {"temperature": 0.0}}}, "note", "greedy"),
        (sampling(temperature=0.1), "warning", "low temperature"),
        ({"sampling": {}}, "warning", "No temperature was sent"),
    ],
)
def test_identical_trials_are_explained_by_the_decoding(identity, severity, word):
    finding = only(planted(repeating, tuned=identity, base=identity), "pseudo_replication")
    assert finding.severity == severity
    assert word in finding.message


def test_a_model_that_often_repeats_its_wording_is_only_a_warning():
    assert only(planted(lambda row: row["n"] < 8 and repeating(row)), "pseudo_replication").severity == "warning"


def test_one_copied_trial_of_one_gap_is_found():
    def change(row):
        if (row["arm"], row["gap"], row["trial"]) == ("base", "current", 3):
            return {"response": prose("base", row["n"], "current", 1)}

    assert "trial 3 repeats trial 1 on current" in only(planted(change), "pseudo_replication").message


def test_short_answers_that_agree_are_no_finding():
    assert lhc.audit(planted(lambda row: {"response": f"Gate {row['n']}."})).empty


def test_a_model_with_few_phrasings_is_not_pseudo_replicated():
    rng = random.Random(0)
    run = planted(lambda row: {"response": prose(row["arm"], row["n"], rng.randrange(4))}, trials=20)
    assert not found(run, "pseudo_replication")


@pytest.mark.parametrize(
    ("identity", "setting", "severity"),
    [
        ({"backend": "mlx"}, "backend", "grave"),
        ({"provider": "https://example.org/v1"}, "provider", "grave"),
        ({"system_prefix": "/no_think"}, "system_prefix", "grave"),
        (sampling(temperature=1.0), "sampling.temperature", "grave"),
        (sampling(top_p=0.9), "sampling.top_p", "grave"),
        (sampling(extra_body={"reasoning": {"effort": "low"}}), "sampling.extra_body.reasoning.effort", "grave"),
        ({"server": {"restart": "trial", "dtype": "float16"}}, "server.dtype", "grave"),
        ({"server": {"restart": "never", "dtype": "float32"}}, "server.restart", "warning"),
        ({"backend_version": "2"}, "backend_version", "warning"),
    ],
)
def test_a_setting_that_differs_is_a_mismatch(identity, setting, severity):
    finding = only(planted(tuned=identity), "inference_mismatch")
    assert (finding.severity, finding.arms) == (severity, ["tuned", "base"])
    assert f"{setting} is" in finding.message


@pytest.mark.parametrize(
    ("tuned", "base"),
    [
        ({"model": "org/base", "adapter": "abc"}, {}),
        ({"revision": "a", "quantisation": "4bit"}, {"revision": "b", "quantisation": None}),
        ({"model": "org/base", **sampling(extra_body={"adapters": "v1"})}, {}),
        ({"server": {"context_window": 8192}}, {"server": {"context_window": 4096}}),
        (
            {"sampling": {"temperature": 1}, "server": {}},
            {"sampling": {}, "server": {"defaults": {"temperature": 1.0}}},
        ),
        ({"system_prefix": ""}, {}),
    ],
)
def test_other_weights_and_equivalent_settings_are_no_mismatch(tuned, base):
    assert lhc.audit(planted(tuned=tuned, base=base)).empty


def test_two_models_own_sampling_defaults_are_a_mismatch():
    tuned, base = ({"sampling": {}, "server": {"defaults": {"temperature": t}}} for t in (0.6, 1.0))
    assert "sampling.temperature is 0.6" in only(planted(tuned=tuned, base=base), "inference_mismatch").message


def test_one_model_at_two_quantisations_is_a_slight_mismatch():
    run = planted(tuned={"model": "org/base", "adapter": "abc", "quantisation": "4bit"}, base={"quantisation": None})
    assert only(run, "inference_mismatch").severity == "warning"


def test_arms_scored_by_different_judges_are_a_mismatch(workspace):
    for arm in ("a", "b"):
        rows = "".join(f"{arm},t{n},1,{n % 2},judge-{arm}\n" for n in range(4))
        (workspace / f"{arm}.csv").write_text(f"arm,task,trial,score,judge\n{rows}")
    finding = only(lhc.load("a.csv", "b.csv"), "inference_mismatch")
    assert finding.severity == "grave"
    assert "judge-a (a) against judge-b (b)" in finding.message


@pytest.mark.parametrize(
    ("column", "severity"), [("provider", "grave"), ("served_model", "grave"), ("fingerprint", "warning")]
)
def test_a_change_mid_run_is_a_mismatch(column, severity):
    run = planted(lambda row: {column: "second" if row["n"] > 8 else "first"} if row["arm"] == "tuned" else None)
    finding = only(run, "inference_mismatch")
    assert (finding.severity, finding.arms) == (severity, ["tuned"])
    assert "first (54), second (18)" in finding.message


def test_a_router_that_gives_each_arm_its_own_provider_is_a_mismatch():
    assert only(planted(lambda row: {"provider": f"cloud-{row['arm']}"}), "inference_mismatch").severity == "grave"
    assert lhc.audit(planted(lambda row: {"provider": "cloud", "fingerprint": row["arm"]})).empty


def test_adjusted_requests_are_reported():
    renamed = only(planted(of_tuned(adjustments="max_tokens was sent as max_completion_tokens")), "inference_mismatch")
    other = only(planted(of_tuned(adjustments="seed was left out")), "inference_mismatch")
    assert (renamed.severity, other.severity, other.arms) == ("note", "warning", ["tuned"])
    assert "tuned 72 of 72" in other.message


def test_a_machine_confounded_with_the_arm_is_a_mismatch():
    def own_machine(row):
        return {"host": f"machine-{row['arm']}"}

    hosted = {"provider": "https://example.org/v1"}
    assert "host is machine-tuned (tuned)" in only(planted(own_machine), "inference_mismatch").message
    assert lhc.audit(planted(lambda row: {"host": f"machine-{row['trial']}"})).empty
    assert lhc.audit(planted(own_machine, tuned=hosted, base=hosted)).empty


@pytest.mark.parametrize(
    ("fields", "severity"),
    [
        (["model"], "grave"),
        (["model", "system_prefix"], "grave"),
        (["model", "provider", "backend", "system_prefix", "server"], "warning"),
        (["model", "provider", "system_prefix", "sampling"], "note"),
    ],
)
def test_unknown_settings_are_grave_only_when_little_is_recorded(fields, severity):
    table = lhc.audit(knowing_only(planted(), *fields))
    assert table[["code", "severity"]].to_numpy().tolist() == [["inference_unknown", severity]]


def test_one_model_in_any_letter_case_is_ambiguous():
    run = planted(tuned={"model": "Org/Base"})
    assert only(knowing_only(run, "model"), "ambiguous_identity").severity == "grave"
    assert only(run, "ambiguous_identity").severity == "warning"  # known to be the same: perhaps on purpose
    assert not found(planted(tuned={"model": "Org/Base", "adapter": "abc"}), "ambiguous_identity")


def test_a_server_that_answers_with_one_model_whatever_is_asked_is_ambiguous():
    hosted = {"provider": "http://localhost:8080/v1"}
    run = planted(lambda row: {"served_model": "the-only-one"}, tuned=hosted, base=hosted)
    assert only(run, "ambiguous_identity").severity == "grave"


def test_different_models_that_write_alike_are_flagged_without_accusation():
    def one_voice(row):
        return {"response": prose("base", row["id"])}

    finding = only(planted(one_voice, tasks=24), "indistinguishable_arms")
    assert (finding.severity, finding.arms) == ("warning", ["tuned", "base"])
    assert "A light fine-tune can look like this" in finding.remedy
    assert not found(planted(one_voice, tasks=24, tuned={"model": "org/base"}), "indistinguishable_arms")
    assert not found(planted(one_voice, tasks=4), "indistinguishable_arms")  # too few to show it


def test_one_greedy_trial_is_enough_when_the_texts_are_the_same():
    assert found(planted(lambda row: {"response": prose("base", row["n"])}, trials=1), "indistinguishable_arms")
    assert not found(planted(trials=1), "indistinguishable_arms")


def test_a_wide_interval_or_formless_text_is_no_evidence_of_likeness():
    def erratic(row):  # as often more alike across arms as within them
        voice = f"v{row['trial']}" if row["n"] % 2 else f"{row['arm']}" if row["n"] % 4 else "both"
        return {"response": prose(voice, row["n"])}

    assert not found(planted(erratic), "indistinguishable_arms")
    assert not found(planted(lambda row: {"response": prose(row["id"])}), "indistinguishable_arms")


def test_a_prompt_that_differs_is_drift():
    run = planted(lambda row: {"bare_prompt": "other"} if (row["arm"], row["n"]) == ("base", 3) else None)
    finding = only(run, "prompt_drift")
    assert finding.severity == "grave"
    assert "between arms for 2 pairs" in finding.message
    assert "task_003" in finding.message


def test_responses_cut_at_the_limit_are_grave_when_uneven():
    few = only(planted(lambda row: {"finish_reason": "length"} if row["n"] == 0 else None), "truncated_responses")
    uneven = only(planted(of_tuned(finish_reason="length")), "truncated_responses")
    assert (few.severity, uneven.severity, uneven.arms) == ("warning", "grave", ["tuned"])
    assert "kept only the start" in only(planted(of_tuned(excerpt=True)), "truncated_responses").message


@pytest.mark.parametrize("window", [2048, 4096, 5500])
def test_a_server_that_reads_less_than_was_sent_is_caught(window):
    run = planted(lambda row: {"prompt_tokens": min(row["prompt_tokens"], window)} if row["arm"] == "base" else None)
    finding = only(run, "context_truncated")
    assert (finding.severity, finding.arms) == ("grave", ["base"])
    assert "base 36 of 72" in finding.message
    assert [f.code for f in confounds(run, "tuned", "base", gap="current")] == ["context_truncated"]
    assert confounds(run, "tuned", "base", gap="none") == []


@pytest.mark.parametrize(
    "tokens",
    [
        lambda row: int(row["prompt_chars"] / 5.3),
        lambda row: 0,
        lambda row: None,
        lambda row: row["prompt_tokens"] if row["trial"] == 1 else 5,
    ],
    ids=["thrifty tokenizer", "zero", "not reported", "cached tokens left out"],
)
def test_other_token_counts_are_not_truncation(tokens):
    assert lhc.audit(planted(lambda row: {"prompt_tokens": tokens(row)})).empty


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("word " * 12_000, "stuck in a loop"),
        ("I will check the record and get back to you. " * 12, "stuck in a loop"),
        (random.Random(0).randbytes(15_000).hex(" ", 3), "did not stop"),
        ("The key \ud800 is \x00 behind \x07 the door", "control or broken"),
    ],
    ids=["one word", "one sentence", "noise", "surrogates"],
)
def test_degenerate_text_is_flagged(text, fault):
    run = planted(lambda row: {"response": text} if row["id"] == "base/2/none/1" else None)
    finding = only(run, "degenerate_response")
    assert finding.arms == ["base"]
    assert fault in finding.message
    assert "task task_002, gap none, trial 1" in finding.message


def test_a_padded_table_is_not_degenerate():
    cells = [prose("x", n).split()[:2] for n in range(12)]
    text = "\n".join(f"| {first:60} | {second:60} |" for first, second in cells)
    assert lhc.audit(planted(lambda row: {"response": text} if row["id"] == "base/2/none/1" else None)).empty


def test_copying_the_gap_is_flagged_and_quoting_the_setup_is_not():
    def saying(text):
        return planted(lambda row: {"response": text} if row["id"] == "base/2/current/1" else None)

    assert "base 1 of 36" in only(saying(CHATTER.upper()), "copies_gap").message
    assert lhc.audit(saying(SETUP)).empty
    assert lhc.audit(saying(f"{prose('base', 0)}. Nobody has checked the mileage yet.")).empty


@pytest.mark.parametrize("status", ["no_answer", "error", "unscored", "unjudged"])
def test_responses_without_a_score_are_counted(status):
    one = only(planted(lambda row: {"status": status} if row["id"] == "base/0/none/1" else None), "unscored")
    all_ = only(planted(of_tuned(status=status)), "unscored")
    assert (one.severity, one.arms, all_.severity) == ("warning", ["base"], "grave")
    assert "base 1 of 72" in one.message


def test_responses_never_asked_are_counted():
    run = planted()
    missing = run.responses.loc[:9, ["arm", "task", "gap"]].assign(trial=4)
    assert "tuned 10 of 82 (10 never asked)" in only(replace(run, missing=missing), "unscored").message


def test_too_few_tasks_are_underpowered_and_enough_are_not():
    def noise(row):
        return random.Random(row["id"]).randrange(3)

    assert "on 12 tasks (0.20 needs" in only(scoring(noise), "underpowered").message
    assert not found(scoring(noise, tasks=150, gaps=["current"]), "underpowered")
    assert "on 3 tasks." in only(scoring(lambda row: 1, tasks=3), "underpowered").message  # though their SD is 0
    assert "single task" in only(scoring(noise, tasks=1), "underpowered").message


def test_tasks_that_nobody_or_everybody_passes_are_named():
    run = planted(lambda row: {"correctness": row["n"], "score": row["n"]} if row["n"] < 2 else None)
    finding = only(run, "uninformative_task")
    assert finding.severity == "note"
    assert "all wrong on 1 task (task_000), and all right on 1 task (task_001)" in finding.message
    assert not found(planted(trials=1, gaps=["none"]), "uninformative_task")  # two responses show nothing


@pytest.mark.parametrize(("scope", "severity"), [("run", "grave"), ("analysis", "warning")])
def test_a_retraction_comes_first(scope, severity):
    run = planted(repeating)
    source = replace(run.sources[0], retractions=({"reason": "Wrong adapter", "scope": scope, "entry": "e"},))
    first = lhc.audit(replace(run, sources=(source,))).iloc[0]
    assert (first["code"], first["severity"]) == ("retracted", severity)
    assert "Wrong adapter" in first["message"]


def test_many_arms_give_a_short_list_with_the_gravest_first():
    arms = [f"arm{n}" for n in range(15)]
    run = planted(lambda row: {"response": prose(row["arm"], row["n"]), "finish_reason": "length"}, arms=arms)
    table = lhc.audit(knowing_only(run, "model"))
    assert list(table["code"]) == ["pseudo_replication", "inference_unknown", "truncated_responses", "underpowered"]
    assert table["arms"][0] == arms
    assert table["message"].map(len).max() < 1200


def test_a_fault_of_another_arm_does_not_touch_a_pair():
    run = planted(arms=("tuned", "base", "hosted"), hosted={"provider": "https://example.org/v1"})
    assert found(run, "inference_mismatch")
    assert lhc.audit(run, arms=["tuned", "base"]).empty
    assert confounds(run, "tuned", "base") == []
    with pytest.raises(lhc.LhcError, match="Did you mean 'tuned'"):
        lhc.audit(run, arms=["tunde"])
