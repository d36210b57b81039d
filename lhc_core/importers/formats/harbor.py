"""Harbor's jobs: each trial's result.json, with its ATIF trajectory. A trajectory is also read alone."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from lhc_core._util.errors import LhcError
from lhc_core.importers.fields import RAW
from lhc_core.importers.files import Alert, File, Format, Options, OtherKind, Records
from lhc_core.importers.formats import common
from lhc_core.importers.formats.common import dig
from lhc_core.importers.usage import tokens
from lhc_core.store.jsonl import Record
from lhc_core.store.run import Identity

# The verifier still runs after these, and gives 0 to an agent that never had its turn.
_NOT_THE_AGENTS = re.compile(r"\w*(Api|RateLimit|Authentication|NotFound|Unsupported|Connection|Cancelled)\w*Error")
_LIMITS = ("timeout_multiplier", "agent_timeout_multiplier", "agent.override_timeout_sec", "agent.max_timeout_sec")
_SAMPLING = ("temperature", "top_p", "max_tokens", "reasoning_effort", "max_thinking_tokens", "api_base")


def _is_atif(file: File) -> bool:
    return file.has("schema_version", "agent", "steps")


def _is_trial(file: File) -> bool:
    return file.has("task_name", "trial_name", "agent_info")


def _is_job(file: File) -> bool:
    return file.has("n_total_trials", "stats")


def _gather(own: Sequence[File], every: Sequence[File]) -> Iterator[File]:
    """A job is one run. Whatever else lies in a trial's folder is the trial's own, and not another log."""
    jobs: dict[Path, dict[Path, File]] = defaultdict(dict)
    leads: dict[Path, File] = {}
    alone = []
    for file in own:
        nearby = file.beside("*/result*.json") if _is_job(file) else file.beside("result*.json", up=1)
        if trials := [file] if _is_trial(file) else [*filter(_is_trial, nearby)]:
            job = trials[0].path.resolve().parent.parent
            jobs[job] |= {trial.path.resolve().parent: trial for trial in trials}
            leads.setdefault(job, file)
        elif _is_atif(file):
            alone.append(file)
    parts: dict[Path, dict[Path, File]] = {job: {} for job in jobs}
    for job, trials_of in jobs.items():
        for trial in trials_of.values():
            kept = [trial, *_trajectories(trial), *trial.beside("verifier/ctrf.json")]
            parts[job] |= {file.path.resolve(): file for file in kept}
    for file in every:
        path = file.path.resolve()
        for job in (job for job in jobs if job in path.parents):
            of_job = path.parent == job and (_is_job(file) or file.name in ("config", "lock"))
            if of_job or job / path.relative_to(job).parts[0] in jobs[job]:
                parts[job].setdefault(path, file)
    yield from (replace(leads[job], parts=tuple(parts[job].values()), run=job) for job in jobs)
    claimed = {path for own_parts in parts.values() for path in own_parts}
    yield from common.by_folder([file for file in alone if file.path.resolve() not in claimed], every)


def _trajectories(trial: File) -> list[File]:
    """In order: an agent that summarises its context goes on in another file."""
    later = sorted(trial.beside("agent/trajectory.cont-*.json"), key=lambda file: (len(file.name), file.name))
    return [*trial.beside("agent/trajectory.json"), *later, *trial.beside("steps/*/agent/trajectory.json")]


def _records(file: File, options: Options) -> Records:
    parts = file.parts or [file]
    if not (trials := [*filter(_is_trial, parts)]):
        if _is_job(file):
            raise OtherKind("is a Harbor job's summary, without its trials", file=file.label, remedy="Give its folder.")
        yield from common.values_of(parts)
        return
    for job in filter(_is_job, parts):
        common.check_total(options, job.label, "the number of trials", job.value()["n_total_trials"], len(trials))
    names = dict.fromkeys(name for trial in trials for name in dig(trial.value(), "verifier_result.rewards") or ())
    reward = common.choose(dict.fromkeys(sorted(names, key=lambda name: name != "reward"), ()), file.label, options)
    errors = 0
    for trial in trials:
        for where, record in common.each(common.values_of([trial]), partial(_trial, trial, reward, options)):
            errors += isinstance(record, dict) and record["success"] is None
            yield where, record
    if errors:
        options.notes.append(
            f"{file.label}: Harbor's own mean counts as 0 the {errors:,} trials that have no outcome here."
        )


def _trial(file: File, reward: str, options: Options, result: Record) -> Record:
    rewards, stages = dig(result, "verifier_result.rewards") or {}, [result, *(result.get("step_results") or ())]
    raised: Record = next(filter(None, (stage.get("exception_info") for stage in stages)), {})
    kind, score = raised.get("exception_type"), rewards.get(reward)
    error = kind and (score is None or (not score and _NOT_THE_AGENTS.fullmatch(kind)))
    identity, counts = _identity(result), result.get("agent_result") or {}
    spent = {
        "prompt_tokens": counts.get("n_input_tokens"),  # with the cache
        "completion_tokens": counts.get("n_output_tokens"),
        "cached_tokens": counts.get("n_cache_tokens"),
        "cost": counts.get("cost_usd"),
        "latency": common.seconds(
            dig(result, "agent_execution.started_at"), dig(result, "agent_execution.finished_at")
        ),
    }
    try:
        logs = [log.value() for log in _trajectories(file)]
        tests = [test for log in file.beside("verifier/ctrf.json") for test in dig(log.value(), "results.tests") or ()]
        steps = [
            step for n, log in enumerate(logs) for step in log["steps"] if not n or not step.get("is_copied_context")
        ]
    except LhcError as problem:  # an agent that is killed may leave half a file, and the reward still stands
        options.notes.append(Alert(f"{problem.file} {problem.problem}, so that trial has no messages."))
        tests, steps = [], []
    checks = [
        {"name": test["name"], "passed": test["status"] == "passed", "kind": "test", "detail": test.get("message")}
        for test in tests
        if test["status"] in ("passed", "failed")
    ]
    others = ((name, value) for name, value in rewards.items() if name != reward and value in (0, 1))
    return {
        **_steps(steps),
        **{name: value for name, value in spent.items() if value is not None},
        **{f"reward.{name}": value for name, value in rewards.items()},
        "model": identity.get("model"),
        "scaffold": identity["scaffold"],
        "task": result["task_name"],
        "task_hash": str(result.get("task_checksum") or "")[:12] or None,
        "domain": result.get("source"),
        "episode": result["trial_name"],
        "success": None if error else score,
        "error": f"{kind}: {raised.get('exception_message')}" if error else None,
        "stop_reason": "time_limit" if kind == "AgentTimeoutError" else kind,
        "settings_of_arm": identity,
        **common.checked(checks or [{"name": name, "passed": value == 1} for name, value in others]),
        **common.by_program("Harbor's verifier"),
    }


def _identity(result: Record) -> Identity:
    agent, config = result["agent_info"], result.get("config") or {}
    given = dict(dig(config, "agent.kwargs") or {})
    sent = {key: given.pop(key, None) for key in _SAMPLING} | {"base_url": dig(config, "agent.base_url")}
    given.pop("version", None)
    limits = {name.rpartition(".")[2]: dig(config, name) for name in _LIMITS}
    return {"system_prefix": None} | common.served(
        dig(config, "agent.model_name") or dig(agent, "model_info.name"),
        sent if config else None,
        provider=dig(agent, "model_info.provider"),
        scaffold=agent["name"],
        scaffold_version=agent.get("version"),
        harness=common.plain_settings(given) | {name: value for name, value in limits.items() if value is not None},
    )


def _convert(raw: Record) -> Record:
    if not str(raw.get("schema_version")).startswith("ATIF"):
        return raw
    agent, totals = raw["agent"], raw.get("final_metrics") or {}
    model = agent.get("model_name") or next(filter(None, (step.get("model_name") for step in raw["steps"])), None)
    names = {name: f"total_{name}" for name in ("prompt_tokens", "completion_tokens", "cached_tokens")}
    return {
        "model": model,
        "scaffold": agent["name"],
        "episode": raw.get("trajectory_id") or raw.get("session_id"),
        **{key: value for key, value in (raw | (raw.get("extra") or {})).items() if key not in ("agent", "steps")},
        **_steps(raw["steps"]),
        # These include what subagents spent.
        **{ours: totals[theirs] for ours, theirs in (names | {"cost": "total_cost_usd"}).items() if totals.get(theirs)},
        "settings_of_arm": common.served(model, None, scaffold=agent["name"], scaffold_version=agent.get("version")),
        RAW: raw,
    }


def _steps(steps: list[Record]) -> Record:
    messages = []
    for step in steps:
        calls = [
            {"id": call["tool_call_id"], "name": call["function_name"], "arguments": call.get("arguments")}
            for call in step.get("tool_calls") or ()
        ]
        role = {"agent": "assistant"}.get(step["source"], step["source"])
        thought = step.get("reasoning_content")
        messages.append({"role": role, "content": step.get("message"), "tool_calls": calls, "reasoning": thought})
        for result in dig(step, "observation.results") or ():
            call = result.get("source_call_id") or (calls[0]["id"] if calls else None)
            said = result.get("content") or ("[a subagent ran]" if result.get("subagent_trajectory_ref") else "")
            messages.append({"role": "tool" if role == "assistant" else role, "tool_call_id": call, "content": said})
    costs = [cost for step in steps if (cost := dig(step, "metrics.cost_usd")) is not None]
    times = [step["timestamp"] for step in steps if step.get("timestamp")]
    return {
        "messages": messages,
        "first_own_step": 1 + sum(step["source"] == "agent" and bool(step.get("is_copied_context")) for step in steps),
        "cost": sum(costs) if costs else None,
        "latency": common.seconds(times[0], times[-1]) if len(times) > 1 else None,
        **tokens(step.get("metrics") for step in steps),
    }


FORMAT = Format(
    (".json",),
    lambda file: _is_atif(file) or _is_trial(file) or _is_job(file),
    _records,
    convert=_convert,
    gather=_gather,
    as_written=common.when_mapped,
    name="Harbor",
)
