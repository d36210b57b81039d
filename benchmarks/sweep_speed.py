"""How close a sweep comes to the time that its endpoint allows, beside a bare script and Inspect AI.

    python benchmarks/sweep_speed.py [--runs 5] [--scale 10] [--no-inspect]

The workload is 48 tasks x 4 full-length gaps x 6 trials = 1,152 answers, each judged by a model. A scripted loopback
endpoint takes 250 ms a request, and 32 are in flight for the arm and 32 for the judge. Each contender runs in a new
process, and is timed from its call to its return; the time with Python's start and imports is shown beside it.
The contenders take turns, and each is compared with the workbench's run of the same turn.
"""

import argparse
import asyncio
import json
import multiprocessing
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

DELAY, IN_FLIGHT, TRIALS, PROMPTS = 0.25, 32, 6, 48 * 4
ANSWER = "As you told me earlier, the revised figure stands, and I have used it for the order. " * 4
VERDICT = '{"reason": "It uses the revised figure.", "correctness": 1, "meta_awareness": 1}'


def serve(listener: socket.socket) -> None:
    from aiohttp import web

    async def complete(request: web.Request) -> web.Response:
        body, model = await request.read(), request.match_info["model"]
        await asyncio.sleep(DELAY)
        message = {"role": "assistant", "content": VERDICT if model == "judge" else ANSWER}
        choices = [{"index": 0, "finish_reason": "stop", "message": message}]
        usage = {"prompt_tokens": len(body) // 4, "completion_tokens": 80, "total_tokens": len(body) // 4 + 80}
        head = {"id": "1", "object": "chat.completion", "created": 0, "model": model}
        return web.json_response({**head, "choices": choices, "usage": usage})

    app = web.Application()
    app.router.add_post("/{model}/chat/completions", complete)
    web.run_app(app, sock=listener, print=None, access_log=None)


def prompts() -> list[tuple[Any, list[dict[str, Any]]]]:
    from lhc_core._util.workspace import bundled
    from lhc_core.tasks.gaps import GAP_MODES, make_gap
    from lhc_core.tasks.suite import load_suite

    tasks = load_suite(bundled("tasks/coherence")).tasks
    return [(task, task.messages(make_gap(gap, task.id, 6000))) for task in tasks for gap in GAP_MODES]


def workbench(url: str, trials: int, folder: str) -> Callable[[], int]:
    import openai  # noqa: F401 (the sweep imports it late; the other contenders import it before their clock starts)

    from lhc_core import sweep

    models = {name: {"model": name, "base_url": f"{url}/{name}"} for name in ("arm", "judge")}
    study = {"trials": trials, "concurrency": IN_FLIGHT, "arms": {"arm": models["arm"]}, "judge": models["judge"]}
    return lambda: int(sweep(study, out=folder, progress=False).scores["score"].count())


def bare(url: str, trials: int, folder: str) -> Callable[[], int]:
    """AsyncOpenAI as anyone would call it, storing nothing."""
    from openai import AsyncOpenAI

    work = prompts() * trials

    async def everything() -> int:
        clients = {name: AsyncOpenAI(base_url=f"{url}/{name}", api_key="none") for name in ("arm", "judge")}
        slots = {name: asyncio.Semaphore(IN_FLIGHT) for name in clients}

        async def ask(name: str, messages: Any) -> str:
            async with slots[name]:
                reply = await clients[name].chat.completions.create(model=name, messages=messages)
            return reply.choices[0].message.content or ""

        async def one(task: Any, messages: Any) -> str:
            answer = await ask("arm", messages)
            return await ask("judge", [{"role": "user", "content": f"{task.expected_behavior}\n{answer}"}])

        return len(await asyncio.gather(*(one(*pair) for pair in work)))

    return lambda: asyncio.run(everything())


def inspect(url: str, trials: int, folder: str) -> Callable[[], int]:
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import GenerateConfig, get_model
    from inspect_ai.scorer import model_graded_qa

    config = GenerateConfig(max_connections=IN_FLIGHT)
    arm, judge = (
        get_model(f"openai-api/{name}/{name}", base_url=f"{url}/{name}", api_key="none", config=config)
        for name in ("arm", "judge")
    )
    samples = [Sample(input=messages, target=task.expected_behavior) for task, messages in prompts()]
    scorer = model_graded_qa(model=judge, grade_pattern=r'"correctness": (\d)')
    task = inspect_ai.Task(dataset=samples, scorer=scorer, epochs=trials)
    options = {"model": arm, "log_dir": folder, "display": "none", "max_samples": 2 * IN_FLIGHT}
    return lambda: inspect_ai.eval(task, **options)[0].results.completed_samples


def contend(name: str, url: str, trials: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        call = {"workbench": workbench, "bare": bare, "inspect": inspect}[name](url, int(trials), folder)
        started = time.perf_counter()
        judged = call()
        seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(json.dumps([judged, seconds, peak]))


def timed(name: str, url: str, scale: int) -> dict[str, float]:
    started = time.perf_counter()
    command = [sys.executable, __file__, "--contender", name, url, str(TRIALS * scale)]
    judged, seconds, peak = json.loads(subprocess.check_output(command).splitlines()[-1])
    whole, floor = time.perf_counter() - started, (judged / IN_FLIGHT + 1) * DELAY
    if judged != PROMPTS * TRIALS * scale:
        raise SystemExit(f"{name} judged only {judged} answers")
    print(f"{name} took {seconds:.2f} s", file=sys.stderr)
    return {"seconds": seconds, "x floor": seconds / floor, "with start": whole, "peak MB": peak}


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.3f} ({min(values):.3f} to {max(values):.3f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--scale", type=int, help="also run the workbench at this many times the size")
    parser.add_argument("--no-inspect", action="store_true")
    parser.add_argument("--contender", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.contender:
        return contend(*options.contender)

    listener = socket.create_server(("127.0.0.1", 0), backlog=256)
    multiprocessing.Process(target=serve, args=(listener,), daemon=True).start()
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    names = ["workbench", "bare", *([] if options.no_inspect else ["inspect"])]
    turns = [{name: timed(name, url, 1) for name in names} for _ in range(options.runs)]
    for name in names:
        runs = [turn[name] | {"x workbench": turn[name]["seconds"] / turn["workbench"]["seconds"]} for turn in turns]
        print(name, "; ".join(f"{key} {spread([run[key] for run in runs])}" for key in runs[0]))
    if options.scale:
        print(f"workbench x {options.scale}", timed("workbench", url, options.scale))


if __name__ == "__main__":
    main()
