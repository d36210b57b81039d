"""Describe a public surface as JSON, and list what one description lacks of another.

The pinned surface was written with these functions, so today's code is read in the same way as the released code was.
"""

import ast
import dis
import hashlib
import inspect
import json
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import click

import lhc_core as lhc

FIXTURE = Path(__file__).parents[1] / "fixtures/released-4520eb6"
_VARIADIC = ("VAR_POSITIONAL", "VAR_KEYWORD")
_POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def sha256(value):
    data = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()
    return hashlib.sha256(data).hexdigest()


def _simple(key, value):
    """`{key: value}` if the value is plain JSON, else nothing."""
    try:
        return {key: json.loads(json.dumps(value, allow_nan=False))}
    except (TypeError, ValueError):
        return {}


def parameters(function):
    return [
        {"name": p.name, "kind": p.kind.name, "optional": p.default is not p.empty, **_simple("default", p.default)}
        for p in inspect.signature(function).parameters.values()
    ]


def describe(value):
    if inspect.ismodule(value):
        return {"kind": "module"}
    if inspect.isclass(value):
        made = {} if issubclass(value, BaseException) else {"parameters": parameters(value)}
        return {"kind": "class", **made, "members": members(value)}
    if inspect.isroutine(inspect.unwrap(value)):
        return {"kind": "function", "parameters": parameters(value)}
    return {"kind": "value", **_simple("value", value)}


def members(cls):
    """Public fields, attributes, properties and methods, without those inherited from other libraries."""
    found = {}
    for base in reversed([base for base in cls.__mro__ if base.__module__.startswith("lhc_core")]):
        names = [*inspect.get_annotations(base), *vars(base)]
        for method in filter(inspect.isfunction, vars(base).values()):
            steps = list(dis.get_instructions(method))
            names += [step.argval for before, step in pairwise(steps) if _sets_own(before, step)]
        for name in names:
            if name.startswith(("_", "model_")):
                continue
            member = inspect.getattr_static(cls, name, None)
            if inspect.isfunction(member):
                found[name] = {"kind": "method", "parameters": parameters(member)[1:]}
            elif isinstance(member, classmethod | staticmethod):
                found[name] = {"kind": "method", "parameters": parameters(getattr(cls, name))}
            else:
                found[name] = {"kind": "property" if isinstance(member, property | cached_property) else "field"}
    return dict(sorted(found.items()))


def _sets_own(before, step):
    owner = before.argval[-1] if isinstance(before.argval, tuple) and before.argval else before.argval
    return step.opname == "STORE_ATTR" and owner == "self"


def losses(was, now):
    """What a user of `was` would miss in `now`. A field may become a property, and a function a class."""
    if "value" in was and was["value"] != now.get("value"):
        yield f"was {was['value']!r}, and is {now.get('value')!r}"
    if was["kind"] in ("field", "property") and now["kind"] == "method":
        yield "has become a method"
    if "parameters" in was:
        yield from _call_losses(was["parameters"], now["parameters"]) if "parameters" in now else ["is not callable"]
    for name, member in was.get("members", {}).items():
        if name in now.get("members", {}):
            yield from (f"{name}: {loss}" for loss in losses(member, now["members"][name]))
        else:
            yield f"{name}: is gone"


def _call_losses(was, now):
    by_name = {new["name"]: new for new in now}
    for place, old in enumerate(was):
        name, kind = old["name"], old["kind"]
        if kind in _VARIADIC:
            if kind not in [new["kind"] for new in now]:
                yield f"no longer takes *{name}"
        elif (new := by_name.get(name)) is None:
            yield f"no longer takes {name}"
        elif new["kind"] not in (kind, "POSITIONAL_OR_KEYWORD") or (kind in _POSITIONAL and now.index(new) != place):
            yield f"takes {name} in another way or place"
        else:
            yield from _default_losses(name, old, new)
    known = {old["name"] for old in was}
    for new in now:
        if new["name"] not in known and not new["optional"] and new["kind"] not in _VARIADIC:
            yield f"now requires {new['name']}"


def _default_losses(name, old, new):
    if old["optional"] and not new["optional"]:
        yield f"now requires {name}"
    elif "default" in old and old["default"] != new.get("default", ...):
        yield f"the default of {name} was {old['default']!r}, and is {new.get('default')!r}"


def commands(group, prefix=""):
    """Each command's arguments, in order, and its flags under every spelling."""
    context, found = click.Context(group), {}
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        found[prefix + name] = {
            "arguments": [_option(p) for p in command.params if isinstance(p, click.Argument)],
            "flags": {
                spelling: _option(p)
                for p in command.params
                if isinstance(p, click.Option)
                for spelling in (*p.opts, *p.secondary_opts)
            },
        }
        if isinstance(command, click.Group):
            found |= commands(command, f"{prefix}{name} ")
    return found


def _option(parameter):
    default = _simple("default", parameter.default)
    return {
        "name": parameter.name,
        "optional": not parameter.required,
        "values": 0 if getattr(parameter, "is_flag", False) else parameter.nargs,
        "repeats": parameter.multiple,
        "choices": list(getattr(parameter.type, "choices", ())),
        **(default if default.get("default") else {}),  # click spells "no default" differently in each version
    }


def command_losses(was, now):
    pairs = [(flag, old, now["flags"].get(flag)) for flag, old in was["flags"].items()]
    arguments = iter(now["arguments"])
    pairs += [(old["name"], old, next(arguments, None)) for old in was["arguments"]]
    for name, old, new in pairs:
        if new is None:
            yield f"no longer takes {name}"
            continue
        yield from _default_losses(name, old, new)
        if new["values"] not in (old["values"], -1) or (old["repeats"] and not new["repeats"]):
            yield f"{name} takes another number of values"
        if new["choices"] and not (old["choices"] and set(old["choices"]) <= set(new["choices"])):
            yield f"{name} allows fewer values"
    added = [*arguments, *(new for flag, new in now["flags"].items() if flag not in was["flags"])]
    yield from (f"now requires {new['name']}" for new in added if not new["optional"])


def notebook_parameters(path):
    cells = json.loads(Path(path).read_text(encoding="utf-8"))["cells"]
    last = next(n for n, cell in enumerate(cells) if "parameters" in cell["metadata"].get("tags", ()))
    source = "\n".join("".join(cell["source"]) for cell in cells[: last + 1] if cell["cell_type"] == "code")
    return {
        (line.target if isinstance(line, ast.AnnAssign) else line.targets[0]).id: ast.literal_eval(line.value)
        for line in ast.parse(source).body
    }


def judge_prompts(endpoint):
    """A hash of all that each model judge is sent about the fixture's runs, a copy of which must be at hand."""
    answer = {"reason": "Scripted.", "correctness": 1, "meta_awareness": 0, "step": None}
    endpoint.script = lambda request: json.dumps(answer)
    lhc.rejudge(lhc.load("results/rerun"), endpoint.arm("coherence"))
    lhc.attribute(lhc.load_episodes("results/agents"), endpoint.arm("attribution"), sample=8, out="results/again")
    return {
        judge: sha256(sorted({sha256(sent["messages"]) for sent in endpoint.requests if sent["model"] == judge}))
        for judge in ("coherence", "attribution")
    }
