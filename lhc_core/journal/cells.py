"""Watch the cells that a kernel runs, and put them together again as a notebook."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from itertools import count
from pathlib import Path
from typing import Any, Protocol

import nbformat
import psutil
from jupyter_client.jsonutil import json_default
from nbformat import NotebookNode

from lhc_core._util import workspace
from lhc_core._util.errors import LhcError
from lhc_core.display import show
from lhc_core.journal import notebooks
from lhc_core.journal.flow import Flow
from lhc_core.journal.lineage import Input, Lineage, State, Step
from lhc_core.journal.summary import clip

_OUTPUTS = ("stream", "display_data", "execute_result", "error")


class Listener(Protocol):
    def after_cell(self, step: Step, error: BaseException | None) -> None: ...


class Watcher:
    """One for each kernel. It starts in the middle of the cell that first opens an entry."""

    def __init__(self, shell: Any) -> None:
        self.lineage = Lineage(shell.user_ns)
        self.step: Step | None = None  # the cell that is running
        self.deleted: set[str] = set()  # the ids of cells
        self.listener: Listener | None = None
        self._shell, self._depth, self._numbers = shell, 0, count(shell.execution_count)
        shell.events.register("pre_run_cell", self._before)
        shell.events.register("post_run_cell", self._after)
        send = shell.kernel.session.send

        def observed(stream: Any, message: Any, content: Any = None, *args: Any, **kwargs: Any) -> Any:
            sent = send(stream, message, content, *args, **kwargs)
            self._keep(sent)
            return sent

        shell.kernel.session.send = observed  # every output passes here, from whichever thread
        self._before()

    def _before(self, _: Any = None) -> None:
        self._depth += 1
        if self._depth > 1:  # %%capture runs a cell within the cell
            return
        request = self._shell.kernel.get_parent()
        source, about = request["content"]["code"], request.get("metadata", {})
        self.deleted.update(about.get("deletedCells", ()))
        step = Step(source, about.get("cellId"), Flow(self._shell.transform_cell(source)), next(self._numbers))
        self.lineage.begin(step)
        if stale := step.conflicts(self.lineage.state):
            text = f"This cell works on results from before a change: {changes(stale, self.lineage.state)}."
            show.box(f"{text} Run the cells again from the top to bring them up to date.", "warning")
        self.step = step

    def _after(self, result: Any) -> None:
        self._depth = max(0, self._depth - 1)
        if self._depth or (step := self.step) is None:
            return
        self.flush()
        self.step = None
        error = result and (result.error_before_exec or result.error_in_exec)
        self.lineage.end(step, completed=not error)
        if self.listener:
            self.listener.after_cell(step, error or None)

    def flush(self) -> None:
        sys.stdout.flush()
        sys.stderr.flush()

    def _keep(self, message: dict[str, Any] | None) -> None:
        if message and (step := self.step):
            if message["header"]["msg_type"] == "clear_output":
                step.outputs.clear()
            elif message["header"]["msg_type"] in _OUTPUTS:
                kept = {key: value for key, value in message["content"].items() if key != "transient"}
                plain = json.loads(json.dumps(kept, default=json_default))
                step.outputs.append({"output_type": message["header"]["msg_type"], **plain})


def changes(stale: list[tuple[Input, str]], now: State) -> str:
    """In words, how some inputs differ from `now`."""
    told = [
        f"{key.name} was {clip(was, 80)} and is now {clip(now[key], 80)}"
        if key.kind == "parameter"
        else f"{key.name} has been edited"
        for key, was in stale
    ]
    parameters = [text for text, (key, _) in zip(told, stale, strict=True) if key.kind == "parameter"]
    return "; ".join((parameters or told)[:3])


def saved_notebook(name: str, opening: str) -> NotebookNode:
    """The notebook that this kernel runs, as it was last saved; an empty one if that cannot be found.

    A kernel is sent only code. The prose, the tags and the order of the cells are in the file.
    """
    for path, is_certain in _candidates(name):
        with suppress(LhcError):
            notebook = notebooks.read(path)
            if is_certain or any(cell.source.strip() == opening.strip() for cell in notebook.cells):
                return notebook
    return nbformat.v4.new_notebook(metadata=notebooks.METADATA)


def _candidates(name: str) -> Iterator[tuple[Path, bool]]:
    if session := os.environ.get("JPY_SESSION_NAME"):  # JupyterLab's
        yield Path(Path(session).name), True
    with suppress(psutil.Error):  # papermill's or nbconvert's
        parent = psutil.Process(os.getppid())
        yield from ((Path(parent.cwd(), word), False) for word in parent.cmdline() if word.endswith(".ipynb"))
    for folder in (Path.cwd(), workspace.root() / "notebooks", workspace.bundled("notebooks")):
        yield folder / f"{name}.ipynb", False
    yield from ((path, False) for path in sorted(Path.cwd().glob("*.ipynb")))


def is_cell(step: Step, cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and (step.cell_id == cell.id or step.source.strip() == cell.source.strip())


def assembled(saved: NotebookNode, steps: list[Step]) -> NotebookNode:
    """`saved` with the code and outputs of `steps`. A cell that is not among them keeps no execution count."""
    notebook = deepcopy(saved)
    cells = notebook.cells
    place = max((n + 1 for n, cell in enumerate(cells) if notebooks.holds_parameters(cell)), default=0)
    for step in steps:
        outputs = [nbformat.from_dict(output) for output in step.outputs]
        ran = {"source": step.source, "outputs": outputs, "execution_count": step.number}
        same = [n for n, cell in enumerate(cells) if is_cell(step, cell)]
        free = [n for n in same if cells[n].execution_count is None]
        place = next(iter(free), same[-1] + 1 if same else place)
        if not free:
            cells.insert(place, nbformat.v4.new_code_cell(metadata={"tags": []}))
        cells[place].update(ran)
        place += 1
    return notebook
