"""Read one job, answer it, and exit as soon as the parent is gone."""

import gc
import json
import os
import select
import sys
import threading
import traceback
from typing import Any

from lhc_core._util.errors import LhcError
from lhc_core.models.local.identity import Launch


def watch(parent: int) -> None:
    # A fork of the parent can hold the lifeline open after the parent's death, hence the second test.
    while not select.select([sys.stdin], [], [], 0.5)[0] and os.getppid() == parent:
        pass
    os._exit(0)


def hide_torch() -> None:
    """transformers spends seconds importing torch wherever it finds it, even for a tokenizer."""
    sys.modules["torch"] = None  # type: ignore[assignment]


def device(backend: str) -> dict[str, Any]:
    if backend == "mlx":
        import mlx.core as mx

        return {"device": "cuda" if mx.default_device().type == mx.gpu else "cpu"}
    import torch

    return {"device": "cuda" if torch.cuda.is_available() else "cpu"}


def count(folder: str, prompts: list[Any], variables: dict[str, Any]) -> dict[str, Any]:
    hide_torch()
    from lhc_core.models.local.child.protocol import Chat

    chat = Chat(folder)
    return {"counts": [len(chat.encode(chat.render(messages, None, variables))) for messages in prompts]}


def serve(**settings: Any) -> dict[str, Any]:
    launch = Launch(**settings)
    if launch.backend == "mlx":
        hide_torch()
        from lhc_core.models.local.child.mlx_server import start
    else:
        from lhc_core.models.local.child.torch_server import start
    return {"port": start(launch)}


def main(job: str, parent: int) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints goes to the log
    question = json.loads(sys.stdin.readline())
    lifeline = threading.Thread(target=watch, args=(parent,))
    lifeline.start()
    gc.disable()  # collecting during the imports finds nothing, and takes a fifth of the start-up
    try:
        jobs: dict[str, Any] = {"device": device, "count": count, "serve": serve}
        answer = jobs[job](**question)
    except LhcError as error:
        answer = {"problem": error.problem, "remedy": error.remedy}
    except Exception as error:
        traceback.print_exc()
        remedy = "Check that the files are whole, that the backend supports the model, and that an adapter fits it."
        answer = {"problem": f"{type(error).__name__}: {str(error)[:600]}", "remedy": remedy}
    gc.freeze()
    gc.enable()
    print(json.dumps(answer), file=answers, flush=True)
    lifeline.join()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
