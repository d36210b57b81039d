"""What each harness's reader keeps, and what it must not misread."""

import json
from pathlib import Path

import pytest

import lhc_core as lhc
from lhc_core.importers import formats
from lhc_core.judging.attribution.transcript import passages
from lhc_core.store.episodes import PROGRAM
from tests.support import harnesses as h
from tests.support.episodes import load, trials, write_lines

EACH = pytest.mark.parametrize("name", h.WRITERS)


def endings(episodes):
    """As "10e": success, failure, the harness's error; and "-" for no outcome."""
    rows = episodes.outcomes.sort_values(["arm", "task", "trial"])
    marks = {"error": "e", "unscored": "-"}
    return "".join(marks.get(row.status) or str(int(row.success)) for row in rows.itertuples())


def said(episodes):
    return " ".join(episodes.cautions)


def mismatch(episodes):
    found = lhc.audit(episodes)
    return " ".join(found.loc[found["code"] == "inference_mismatch", "evidence"])


def transcript(episodes, row=0):
    return [(p.speaker, p.text) for p in passages(episodes.trajectory(episodes.outcomes["id"][row]))]


@EACH
def test_a_run_is_found_at_any_depth_among_stray_files_and_is_scored_by_a_program(name):
    h.WRITERS[name]("out/2025/january/run")
    h.dump("out/package.json", {"name": "evals", "version": "1"})
    h.dump("out/2025/summary.json", {"model": "lab/m", "task": "all", "score": 1})
    Path("out/leaderboard.csv").write_text("model,task,accuracy\nlab/m,sums,0.5\nlab/n,sums,0.7\n")
    Path("out/README.md").write_text("Our runs.")
    with pytest.warns(lhc.LhcWarning, match="leaderboard.csv"):
        episodes = lhc.load("out")
    assert (sorted(endings(episodes)), len(episodes.identities), len(episodes.problems)) == (["0", "1"], 1, 0)
    assert list(episodes.judges.values()) == [PROGRAM]
    assert "SECRET" not in json.dumps(episodes.arms) + episodes.outcomes.to_csv()


def test_a_table_of_means_never_stands_in_for_the_logs_beside_it():
    h.lm_eval("out", "lab/m", "10")
    Path("out/results.csv").write_text("model,task,accuracy\nlab/m,sums,0.5\n")
    with pytest.warns(lhc.LhcWarning, match="results.csv was passed over"):
        assert endings(lhc.load("out")) == "10"
    Path("out/results.csv").write_text("model,task,accuracy\nlab/m,q1,1\n")
    with pytest.warns(lhc.LhcWarning, match="Passed over.*samples_sums"):
        assert list(lhc.load("out").scores["task"]) == ["q1"]


@EACH
def test_two_runs_of_one_model_stay_apart_and_can_be_compared(name):
    for folder in ("out/monday", "out/friday"):
        h.WRITERS[name](folder)
    for path in Path("out/friday").rglob("*.*"):  # or it would be a copy, which counts once
        text = path.read_text()
        for word in ("It is", "Bed ", "Look.", "Test it.", "Hello."):
            text = text.replace(word, word.upper())
        path.write_text(text)
    episodes = load("out")
    assert episodes.outcomes.groupby("arm").size().tolist() == [2, 2]
    assert lhc.regression_report(episodes).comparison.delta == 0


@EACH
def test_outcomes_from_elsewhere_are_not_the_harnesss_verdict(name):
    h.WRITERS[name]("out")
    graded = [{"task": task, "success": True} for task in load("out").outcomes["task"]]
    episodes = load("out", outcomes=graded)
    assert (endings(episodes), list(episodes.judges.values())) == ("11", [{}])


@pytest.mark.parametrize("named", [True, False], ids=["filters named", "an older version"])
def test_lm_evals_row_for_each_filter_is_no_second_trial(named):
    marks = {"strict": "0001", "loose": "0111"}
    rows = [h.lm_eval_row(n, int(m), filter=name) for name, own in marks.items() for n, m in enumerate(own)]
    rows = [{key: value for key, value in row.items() if named or key != "filter"} for row in rows]
    h.lm_eval("out", "lab/m", "0001", rows=rows, config={"filter_list": [{"name": name} for name in marks]})
    assert (endings(load("out")), endings(load("out", scorer="loose"))) == ("0001", "0111")
    assert "success is the score 'exact_match,strict'" in said(load("out"))


def test_an_answer_that_lm_evals_filter_missed_is_the_cause():
    h.lm_eval("out", "m", "0", rows=[h.lm_eval_row(0, 0, filtered_resps=["[invalid]"])])
    assert "the filter finds an answer" in lhc.attribute(load("out")).table["cause"][0]


def test_lm_evals_ranked_choices_and_what_its_python_api_returns():
    row = {"doc_id": 0, "doc": {}, "target": 1, "arguments": [["Dry?", " no"], ["Dry?", " yes"]], "acc": 0.0}
    row["filtered_resps"] = [[-0.5, True], [-2.0, False]]
    h.dump("all.json", {"results": {}, "configs": {}, "config": {"model": "m"}, "samples": {"dry": [row]}})
    found = load("all.json").outcomes[["task", "success", "answer", "target"]]
    assert found.to_numpy().tolist() == [["dry/0", False, "no", "yes"]]


def test_lm_evals_tasks_of_one_model_are_one_arm_and_its_settings_are_audited():
    h.lm_eval("out/a", "lab/a", "10")
    h.lm_eval("out/a", "lab/a", "11", task="more", second=1, config={"num_fewshot": 5})
    h.lm_eval("out/b", "lab/b", "00", config={"num_fewshot": 8})
    episodes = load("out")
    assert episodes.outcomes.groupby("arm").size().to_dict() == {"lab/a": 4, "lab/b": 2}
    assert "num_fewshot" in mismatch(episodes)


def test_lm_evals_scores_that_are_not_successes():
    h.lm_eval("soft", "m", "11", rows=[h.lm_eval_row(n, 1, metrics=["f1"], f1=f1) for n, f1 in enumerate((0.4, 0.9))])
    with pytest.raises(lhc.LhcError, match="threshold"):
        load("soft")
    assert endings(load("soft", threshold=0.5)) == "01"
    h.lm_eval("harm", "m", "10", higher_is_better={"sums": {"exact_match": False}})
    assert "lower is better" in said(load("harm"))


@pytest.mark.parametrize(
    "write",
    [
        lambda: h.lm_eval("out", "m", "101", rows=[h.lm_eval_row(0, 1)]),
        lambda: h.lm_eval("out", "m", "1", rows=[h.lm_eval_row(0, 0)]),
        lambda: h.promptfoo("out/o.json", [h.promptfoo_row(0, 0, "pass")], successes=3),
        lambda: h.inspect("out/o.json", [h.inspect_sample(1, "One?", "C")], results={"total_samples": 3}),
        lambda: h.tau2("out/o.json", [("user_stop", 1.0)], trials=3),
        lambda: (h.harbor_trial("out", "pot", 1), h.dump("out/result.json", {"n_total_trials": 3, "stats": {}})),
    ],
)
def test_a_total_that_a_file_states_is_checked(write):
    write()
    assert "and what was read gives" in said(load("out"))


def test_promptfoos_errors_assertions_repeats_and_a_provider_listed_twice():
    marks = [["pass", "fail", "error"], ["pass", "pass", "pass"]]
    rows = [h.promptfoo_row(n, column, mark) for column, own in enumerate(marks) for n, mark in enumerate(own)]
    rows += [rows[0] | {"testIdx": 3}]
    providers = [{"id": "openai:small", "config": {"temperature": t, "apiKey": "SECRET"}} for t in (0, 1)]
    episodes = load(h.promptfoo("out.json", rows[::-1], providers))
    assert (endings(episodes), episodes.outcomes["task"].nunique(), episodes.cautions) == ("110e111", 3, ())
    assert "temperature" in mismatch(episodes) and "SECRET" not in json.dumps(episodes.arms)
    assert list(lhc.attribute(episodes).table["cause"]) == ['failed the assertion "contains bed 1"']


def test_promptfoos_json_lines_and_model_grader():
    row = h.promptfoo_row(0, 0, "fail")
    row["testCase"]["assert"][0] |= {"type": "llm-rubric", "provider": "lab:grader"}
    episodes = load(write_lines("out.jsonl", [row]))
    assert (endings(episodes), list(episodes.judges.values())) == ("0", [{"model": "lab:grader"}])


def test_inspects_settings_are_audited_and_keep_one_models_runs_apart():
    for name, temperature in {"cold": 0, "hot": 1.5}.items():
        h.inspect(f"out/{name}.json", [h.inspect_sample(name, name, "C")], config={"temperature": temperature})
    episodes = load("out")
    assert len(episodes.identities) == 2 and "temperature" in mismatch(episodes)


def test_shuffled_runs_are_paired_by_content():
    questions = {"Red?": "C", "Green?": "I", "Blue?": "I"}
    for model, order in {"lab/a": list(questions), "lab/b": list(questions)[::-1]}.items():
        h.inspect(f"{model}.json", [h.inspect_sample(n, q, questions[q]) for n, q in enumerate(order)], model)
    episodes = load("lab")
    assert endings(episodes) == "100100" and "matched by their content" in said(episodes)


def test_inspects_scored_errors_invalidated_samples_and_partial_credit():
    error = {"error": {"message": "It raised."}}
    samples = [
        h.inspect_sample(1, "Scored after an error?", "I", **error),
        h.inspect_sample(2, "Not scored?", "I", scores={}, **error),
        h.inspect_sample(3, "Withdrawn?", "C", invalidation={"author": "someone"}),
        h.inspect_sample(4, "Half right?", "P"),
    ]
    path = h.inspect("log.json", samples)
    assert (endings(load(path)), endings(load(path, threshold=0.5))) == ("0e-0", "0e-1")


def test_inspects_cached_tokens_redacted_reasoning_and_model_grader():
    usage = {"input_tokens": 10, "input_tokens_cache_read": 90, "output_tokens": 5, "total_tokens": 105}
    content = [{"type": "reasoning", "reasoning": "gAAAA", "redacted": True}, {"type": "text", "text": "Yes."}]
    events = [{"event": "span_begin", "type": "scorer", "name": "match"}, {"event": "model", "model": "lab/grader"}]
    given = {"model_usage": {"lab/m": usage}, "messages": [{"role": "assistant", "content": content}], "events": events}
    episodes = load(h.inspect("log.json", [h.inspect_sample(1, "One?", "C", **given)]))
    assert episodes.outcomes.loc[0, ["prompt_tokens", "cached_tokens"]].tolist() == [100, 90]
    assert transcript(episodes) == [("agent", "(thinking) [redacted]\nYes.")]
    assert list(episodes.judges.values()) == [{"model": "lab/grader"}]


def test_inspects_retry_replaces_the_log_that_failed():
    name, samples = "logs/2025-01-01T10-0{}-00+00-00_quiz_" + "a" * 22 + ".json", [h.inspect_sample(1, "One?", "C")]
    h.inspect(name.format(0), samples, status="error")
    h.inspect(name.format(5), [*samples, h.inspect_sample(2, "Two?", "I")])
    assert endings(load("logs")) == "10" and "is a retry of" in said(load("logs"))


def test_swe_benchs_reports_find_their_own_runs_trajectories():
    for model, resolved in {"a": [1], "b": [2]}.items():
        for number in (1, 2, 3, 4, 5):
            h.mini_trajectory(f"out/run-{model}", number, f"lab/{model}", "APIError" if number == 5 else "Submitted")
        h.dump(f"out/run-{model}/preds.json", {h.instance(1): {"instance_id": h.instance(1), "model_patch": "diff"}})
        others = {"unresolved": {1, 2} - {*resolved}, "error": [3], "empty_patch": [4, 5]}
        h.swe_report(f"out/lab__{model}.first.json", resolved=resolved, **others)
    episodes = load("out")
    assert endings(episodes) == "10e0e" + "01e0e"
    assert transcript(episodes)[-1][0] == "error from bash"
    assert set(episodes.outcomes["tool_calls"]) == {1}  # the turn with two commands ran neither


def test_a_patch_that_does_not_apply_is_the_agents_failure():
    h.swe_report("out/m.first.json", resolved=[1], error=[2, 3])
    write_lines(f"out/logs/run_evaluation/first/m/{h.instance(2)}/run_instance.log", [">>>>> Patch Apply Failed"])
    assert endings(load("out")) == "10e"


def test_swe_agents_demonstration_is_no_step_and_a_broken_test_is_named():
    h.WRITERS["swe-agent"]("out")
    episodes = load("out")
    assert [speaker for speaker, _ in transcript(episodes)][:3] == ["system (demonstration)", "user", "agent"]
    failed = [check for check in episodes.trajectory(episodes.outcomes["id"][1]).checks if not check["passed"]]
    assert [(check["name"], check["kind"]) for check in failed] == [("test_old", "regression test")]


def test_what_swe_agent_submits_after_its_provider_failed_is_no_failure():
    for number, why in enumerate(["exit_api", "exit_api", "exit_cost", "exit_format"], 1):
        h.swe_agent_trajectory("out", number, f"submitted ({why})")
    h.swe_report("out/m.first.json", resolved=[1], unresolved=[2, 3, 4])
    assert endings(load("out")) == "1e00"


def test_tau2s_endings_tool_names_and_simulated_user():
    ended = [("user_stop", 1.0), ("user_stop", 0.0), ("max_steps", 0.0), ("infrastructure_error", 0.0)]
    episodes = load(h.tau2("a.json", ended), h.tau2("b.json", ended, "lab/n", user="lab/other"))
    assert (endings(episodes), set(episodes.outcomes["tool_calls"])) == ("100e" * 2, {1})
    assert transcript(episodes)[-1] == ("result of water", "wet") and "user_model" in mismatch(episodes)
    assert lhc.attribute(episodes).table["cause"][0] == "called water with the wrong bed"


def test_harbors_errors_are_not_failures_but_running_out_of_time_is():
    ended = [(1, None), (0, "AgentTimeoutError"), (0, "RateLimitError"), (None, "EnvironmentStartTimeoutError")]
    for number, (reward, raised) in enumerate(ended):
        h.harbor_trial("jobs/one", f"t{number}", reward, raised)
    h.harbor_trial("jobs/one", "t0", 0, suffix="b")
    episodes = load("jobs")
    assert endings(episodes) == "100ee"
    assert episodes.outcomes.loc[0, ["tool_calls", "cached_tokens", "cost"]].tolist() == [1, 30, 0.5]


def assert_peeked(episodes):
    ((_, asked), (_, call), result, (_, answer)) = transcript(episodes)
    assert (len(episodes), asked, result, answer) == (1, "Is bed 1 dry?", ("result of peek", "dry"), "It is.")
    assert call.endswith('peek({"bed": 1})')


@pytest.mark.parametrize("otlp", [False, True])
@pytest.mark.parametrize("convention", ["genai", "openinference"])
def test_a_trace_is_an_episode_and_nothing_in_it_counts_twice(convention, otlp):
    episodes = load(h.spans("spans.jsonl", convention, otlp))
    assert_peeked(episodes)
    assert episodes.outcomes.loc[0, ["task", "success", "prompt_tokens", "latency"]].tolist() == ["dry", True, 20, 5]


@pytest.mark.parametrize(("choices", "calls"), [(1, 1), (2, 0)])
def test_a_spans_outputs_are_the_items_of_one_reply_unless_they_are_choices(choices, calls):
    outputs = {"0.message.content": "Hm.", "1.message.tool_calls.0.tool_call.function.name": "peek"}
    own = {f"llm.output_messages.{key}": value for key, value in outputs.items()}
    own |= {"openinference.span.kind": "LLM", "llm.invocation_parameters": json.dumps({"n": choices})}
    episodes = load(h.dump("span.json", {"context": {"trace_id": "t"}, "attributes": own}))
    assert episodes.outcomes.loc[0, ["steps", "tool_calls"]].tolist() == [1, calls]


def test_a_whole_response_with_its_input():
    asked, *items = h.DIALECTS["responses"]
    response = {"object": "response", "model": "m", "conversation": None, "input": [asked], "output": items}
    assert_peeked(load(h.dump("response.json", response)))


def test_a_folder_of_traces_is_one_arm_even_where_a_trace_spans_two_files():
    first, second = h.spans("all.jsonl", "genai", otlp=True).read_text().splitlines()
    write_lines("out/1.jsonl", [first])
    write_lines("out/2.jsonl", [second])
    assert_peeked(load("out"))
    h.spans("out/3.jsonl", "genai", otlp=True, trace="t2")
    assert list(load("out").outcomes["id"]) == ["m/dry/1", "m/dry/2"]


@pytest.mark.parametrize("dialect", h.DIALECTS)
def test_every_dialect_gives_the_same_conversation(dialect):
    assert_peeked(load([{"success": True, "messages": h.DIALECTS[dialect]}]))
    assert_peeked(load(h.dump("alone.json", h.DIALECTS[dialect])))


@pytest.mark.parametrize("sdk", [True, False])
def test_openhands_events_as_a_list_as_files_and_in_a_benchmarks_output(sdk):
    events = h.openhands_events(sdk)
    assert_peeked(load(h.dump("events.json", events)))
    for number, event in enumerate(events, 8):
        h.dump(f"sessions/one/events/{number}.json", event)
    assert_peeked(load("sessions"))
    record = {"instance_id": h.instance(1), "history": events, "metadata": {}, "report": {"resolved": True}}
    lost = {"instance_id": h.instance(2), "history": None, "metadata": {}, "error": "The runtime did not start"}
    assert endings(load(write_lines("output.jsonl", [record, lost]))) == "1e"


def test_every_agent_of_a_group_chat_keeps_its_name_and_its_steps():
    spoken = [("user", "Planner"), ("assistant", "Coder"), ("user", "Critic"), ("user", "Computer_terminal")]
    chat = [{"role": role, "name": name, "content": "Hm."} for role, name in spoken]
    episodes = load([{"success": False, "messages": chat}])
    speakers = [speaker for speaker, _ in transcript(episodes)]
    assert speakers == ["agent (Planner)", "agent (Coder)", "agent (Critic)", "result of Computer_terminal"]


def test_a_command_in_an_answer_that_nobody_ran_is_no_call():
    messages = [{"role": "assistant", "content": "Try:\n```bash\nls\n```"}, {"role": "user", "content": "Thanks."}]
    assert load([{"success": True, "messages": messages}]).outcomes["tool_calls"][0] == 0


def test_records_that_differ_in_a_setting_are_merged_only_when_asked():
    records = [*trials("t", "1", temperature=0), *trials("t", "0", temperature=1)]
    assert list(load(records).identities) == ["a (temperature 0)", "a (temperature 1)"]
    pooled = load(records, pool=True)
    assert endings(pooled) == "10" and "differ in temperature" in said(pooled)


def test_an_option_that_fails_every_row_is_pointed_out():
    records = [{"task": n, "score": n / 10} for n in range(5)]
    assert "every scored episode failed" in said(load(records, threshold=80))
    assert not load(records, threshold=0.2).cautions


def test_a_mapping_may_give_several_records_or_none():
    def each_model(row):
        return ({"arm": arm, "task": row["q"], "success": mark} for arm, mark in row["marks"].items())

    log = write_lines("log.jsonl", [{"q": 1, "marks": {"a": 1, "b": 0}}, {"q": 2, "marks": {}}])
    episodes = load(log, mapping=each_model)
    assert (list(episodes.outcomes["id"]), endings(episodes)) == (["a/1/1", "b/1/1"], "10")


def test_a_users_format_is_found_and_its_mistakes_name_the_file(monkeypatch):
    def records(file, options):
        for where, row in file.values():
            yield where, {"task": row["ticket"], "success": row["verdict"] == "good"}

    monkeypatch.setattr(formats, "FORMATS", list(formats.FORMATS))
    lhc.add_format(lhc.Format((".tickets",), lambda file: file.has("ticket", "verdict"), records))
    write_lines("out/deep/a.tickets", [{"ticket": 1, "verdict": "good"}, {"ticket": 2, "verdict": "bad"}])
    assert endings(lhc.load("out")) == "10"
    with pytest.raises(lhc.LhcError, match=r"b\.tickets.*KeyError"):
        lhc.load(write_lines("b.tickets", [{"ticket": 1, "verdict": "good"}, {"ticket": 2}]))
