"""The settings that records state become their arm's identity, so that the audit sees them and nothing is merged."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence

from lhc_core._util.text import listed
from lhc_core._util.workspace import portable
from lhc_core.importers.fields import is_blank
from lhc_core.importers.files import Alert
from lhc_core.store.jsonl import Record
from lhc_core.store.run import Identity

ORIGIN = "\1"  # the key under which a row carries its arm's identity and its name before any earlier merge
SETTINGS = "\2"  # and the identity that its own record states, as JSON
# Fields of any log or table that are settings, with their place in an identity.
COLUMNS = {
    **dict.fromkeys(("temperature", "top_p", "top_k", "max_tokens", "reasoning_effort"), "sampling"),
    **dict.fromkeys(("filter", "num_fewshot", "prompt_version"), "harness"),
    **dict.fromkeys(("checkpoint", "adapter", "quantization", "quantisation"), ""),
}
_OURS = {"checkpoint": "revision", "quantization": "quantisation"}
_SECTIONS = ("sampling", "harness", "benchmarks")  # in the first two, what is absent was not set
_BY_TASK = ("sampling", "harness", "system_prefix", "scaffold")  # a benchmark may bring its own
_MOST_ARMS = 12  # beyond this, a setting is the request's and not an arm's

Flat = dict[tuple[str, ...], str]  # JSON, by field or by section and key


def recorded(record: Record) -> Record:
    """What a record's row carries of its settings."""
    if not isinstance(identity := record.get("settings_of_arm"), dict):
        identity = {}
        for name in COLUMNS.keys() & record.keys():
            if isinstance(value := record[name], str | int | float) and not is_blank(value):
                place = identity.setdefault(COLUMNS[name], {}) if COLUMNS[name] else identity
                place[_OURS.get(name, name)] = value
    return {SETTINGS: sys.intern(json.dumps(portable(identity), sort_keys=True, default=str))} if identity else {}


def flat(identity: Identity) -> Flat:
    values: dict[tuple[str, ...], object] = {
        (field,): {} if field in _SECTIONS else value for field, value in identity.items()
    }
    inner = {(section, key): value for section in _SECTIONS for key, value in (identity.get(section) or {}).items()}
    return {
        key: json.dumps(int(v) if isinstance(v, float) and v.is_integer() else v, sort_keys=True, default=str)
        for key, v in (values | inner).items()
    }


def _known(settings: Flat, key: tuple[str, ...]) -> str | None:
    return settings.get(key, "null" if key[:1] in settings and key[0] != "benchmarks" else None)


def _values(flats: Sequence[Flat]) -> dict[tuple[str, ...], list[str]]:
    keys = dict.fromkeys(key for settings in flats for key in settings)
    return {key: list(dict.fromkeys(filter(None, (_known(settings, key) for settings in flats)))) for key in keys}


def _differing(flats: Sequence[Flat]) -> list[tuple[str, ...]]:
    return [key for key, values in _values(flats).items() if len(values) > 1]


def _words(keys: Iterable[tuple[str, ...]]) -> str:
    return listed(f"the settings of {key[-1]}" if key[0] == "benchmarks" else key[-1] for key in keys)


def conflict(first: Flat, second: Flat) -> str | None:
    """Why two sources are not known to be one arm."""
    if keys := _differing([first, second]):
        return f"they differ in {_words(keys)}"
    fields = {key[0] for key in first} ^ {key[0] for key in second}
    return "they differ in what is known of their settings" if fields - {"benchmarks"} else None


def union(flats: Sequence[Flat], arm: str, notes: list[str]) -> Identity:
    """One identity for all of these. A setting that has several values is the list of them."""
    identity: Identity = {}
    for (*section, key), values in _values(flats).items():
        value = json.loads(values[0] if len(values) == 1 else f"[{','.join(sorted(values)[:_MOST_ARMS])}]")
        (identity[section[0]] if section else identity)[key] = value
    if keys := _differing(flats):
        notes.append(Alert(f"{arm} mixes attempts that differ in {_words(keys)}. To compare them, give each an arm."))
    return identity


def settle(rows: Sequence[Record], notes: list[str], *, pool: bool = False) -> None:
    """Give each row its arm's identity. An arm that ran one task with several settings is split, unless `pool`."""
    stated = {row[SETTINGS]: None for row in rows if SETTINGS in row}
    parsed = {text: flat(json.loads(text)) for text in stated}
    own = [row for row in rows if SETTINGS in row and not row.get(ORIGIN, [None])[0]]
    flats = _by_benchmark({(r["arm"], r.get("domain"), r[SETTINGS]): parsed[r[SETTINGS]] for r in own}, notes)
    kinds = [(row["arm"], row.get("domain"), row[SETTINGS]) for row in own]
    cells = defaultdict(set)
    for row, kind in zip(own, kinds, strict=True):
        cells[row.get("source"), row["arm"], row["task"], row.get("gap")].add(kind)
    split: dict[str, dict[tuple[str, ...], None]] = defaultdict(dict)
    for (_, arm, *_), found in cells.items():
        if not pool and 1 < len(found) <= _MOST_ARMS:
            split[arm] |= dict.fromkeys(_differing([flats[kind] for kind in sorted(found, key=str)]))
    notes += [Alert(f"Each {_words(keys)} of {arm} is an arm of its own.") for arm, keys in split.items() if keys]
    sources: dict[tuple[object, str], dict[object, Flat]] = defaultdict(dict)
    for row, kind in zip(own, kinds, strict=True):
        if keys := split.get(row["arm"]):
            said = (f"{key[-1]} {str(json.loads(_known(flats[kind], key) or 'null'))[:40]}" for key in keys)
            row["arm"] = f"{row['arm']} ({', '.join(said)})"
        sources[row.get("source"), row["arm"]][kind] = flats[kind]
    identities = {place: union(list(found.values()), place[1], notes) for place, found in sources.items()}
    for row in rows:
        if identity := identities.get((row.get("source"), row["arm"])):
            row[ORIGIN] = (identity, None)


def _by_benchmark(flats: dict[tuple[str, str | None, str], Flat], notes: list[str]) -> dict[object, Flat]:
    """One model may be run on several benchmarks, each with its own settings. Those are then kept by benchmark."""
    arms: dict[str, dict[str, list[Flat]]] = defaultdict(lambda: defaultdict(list))
    for (arm, domain, _), settings in flats.items():
        if domain is not None:
            arms[arm][domain].append(settings)
    moved = dict.fromkeys(
        key
        for domains in arms.values()
        for key in _differing([settings for own in domains.values() for settings in own])
        if key[0] in _BY_TASK and len({frozenset(_known(s, key) for s in own) for own in domains.values()}) > 1
    )
    if moved:
        notes.append(f"These settings vary with the benchmark, and are compared within each: {_words(moved)}.")
    result: dict[object, Flat] = {}
    for kind, settings in flats.items():
        if moved and kind[1] is not None:
            known = {key[-1]: json.loads(value) for key in moved if (value := _known(settings, key))}
            settings = {key: value for key, value in settings.items() if key not in moved}
            settings |= flat({"benchmarks": {kind[1]: known}})
        result[kind] = settings
    return result
