"""The studies that settle a doubt: a control arm for a confounded comparison, and restarts for repeated trials."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lhc_core._util import trust, workspace
from lhc_core._util.errors import LhcError, suggest
from lhc_core._util.files import validate
from lhc_core._util.workspace import StrPath
from lhc_core.analysis.settings import WEIGHTS
from lhc_core.store.run import Identity, Run
from lhc_core.study import Endpoint, Study
from lhc_core.study.reach import uses_of

ONE_PROCESS, RESTARTED = "one-process", "restarted"
_OF_THE_MODEL = (*WEIGHTS, "context_window", "price")


def control_arm(run: Run, candidate: str, base: str, *, study: StrPath | None = None) -> dict[str, Any] | None:
    """The base's weights served as the candidate was, as an arm of a study. None if that is not recorded."""
    known = _study_of(run, candidate, study)
    serving, weights = (_written(run, arm, known) for arm in (candidate, base))
    if "model" not in weights or not serving.keys() & {"serve", "base_url"}:
        return None
    arm = {key: value for key, value in weights.items() if key in WEIGHTS}
    arm |= {key: value for key, value in serving.items() if key not in (*_OF_THE_MODEL, "extra_body")}
    # On mlx-lm's own server, the adapter is chosen in the body of the request.
    body = {key: value for key, value in serving.get("extra_body", {}).items() if key != "adapters"}
    body |= {key: value for key, value in weights.get("extra_body", {}).items() if key == "adapters"}
    return arm | ({"extra_body": body} if body else {})


def control_study(
    run: Run, candidate: str, base: str, *, study: StrPath | None = None, changes: Mapping[str, Any] | None = None
) -> Study:
    """The candidate's study with the control as its only arm. `changes` are laid over the arm's settings."""
    known = _study_of(run, candidate, study)
    if known is None:
        raise LhcError(
            f"{candidate} was imported, so there is no study to repeat",
            field="study",
            remedy="Name a study that replays its prompts and has its judge.",
        )
    settings = {**(control_arm(run, candidate, base, study=study) or {}), **(changes or {})}
    arm = validate(Endpoint, {key: value for key, value in settings.items() if value is not None}, "control_settings")
    name = f"{run.original_name(base)}-like-{run.original_name(candidate)}"
    if known.stopping:  # the control answers what the candidate did
        asked = list(run.responses.loc[run.responses["arm"] == candidate, "task"].unique())
        known = known.model_copy(update={"stopping": None, "tasks": asked, "limit": None})
    control = known.model_copy(update={"name": f"{known.name or 'control'}-{name}", "arms": {name: arm}})
    control._recorded = True  # even with the user's study, an arm that it lacks is taken from the run
    if not trust.archive_of(Path.cwd()):
        own = [*uses_of({"judge": changes}, known._base), *([] if known.is_shared else known.uses())]
        trust.remember(use.key for use in own)
    return control


def restart_study(study: StrPath | Mapping[str, Any], arm: str | None = None) -> Study:
    """One arm of a study twice: all its trials in one server process, and each in a fresh one.

    A server that someone else runs cannot be restarted, so its arm is run as it is.
    """
    known = Study.read(study)
    models = {name: spec for name, spec in known.arms.items() if isinstance(spec, Endpoint)}
    if arm is None:
        arm = next((name for name, spec in models.items() if spec.serve), next(iter(models), ""))
    if arm not in models:
        raise LhcError(f"has no model named {arm!r}", file=known.label, field="arms", remedy=suggest(arm, models))
    if known.trials < 2:
        raise LhcError("is 1, so nothing is repeated", file=known.label, field="trials", remedy="Make it 2 or more.")
    spec = models[arm]
    protocols = {f"{arm}-{ONE_PROCESS}": "never", f"{arm}-{RESTARTED}": "trial"}
    arms = {name: spec.model_copy(update={"restart": restart}) for name, restart in protocols.items()}
    name = f"{known.name or (known.file and known.file.stem) or 'study'}-{arm}-replication"
    return known.model_copy(update={"name": name, "arms": arms if spec.serve else {arm: spec}, "stopping": None})


def _study_of(run: Run, arm: str, study: StrPath | None) -> Study | None:
    """The study given, else the last one that ran the arm."""
    if study is not None:
        return Study.read(study)
    sources = set(run.responses.loc[run.responses["arm"] == arm, "source"])
    sessions = [session for source in run.sources if source.label in sources for session in source.sessions]
    recorded = [session for session in sessions if run.original_name(arm) in session.get("study", {}).get("arms", ())]
    if not recorded:
        return None
    known, root = Study.unvetted(dict(recorded[-1]["study"])), workspace.root()
    known._recorded = True

    def files_from(base: Path) -> int:
        known._base = base
        return len(known.files())

    # Its relative paths start at its file. An older run does not say where that was.
    own = [(root / file).parent] if (file := recorded[-1].get("study_file")) else []
    known._base = max([*own, root, root / "tasks/studies", workspace.bundled("tasks/studies")], key=files_from)
    return known


def _written(run: Run, arm: str, study: Study | None) -> dict[str, Any]:
    """An arm as its study wrote it, or as near to that as its identity allows."""
    spec = study.arms.get(run.original_name(arm)) if study else None
    return spec.model_dump(exclude_defaults=True) if spec else _from_identity(run.arms[arm])


def _from_identity(identity: Identity) -> dict[str, Any]:
    provider = identity.get("provider")
    arm = {key: identity.get(key) for key in ("model", "system_prefix")} | identity.get("sampling", {})
    if provider == "local":
        arm["serve"] = identity.get("backend") or "local"
    elif str(provider).startswith(("http://", "https://")):
        arm["base_url"] = provider
    return {key: value for key, value in arm.items() if value is not None and key in Endpoint.model_fields}
