"""The decision table, read with gates that may be unknown."""

from collections.abc import Iterator, Mapping, Sequence

from lhc_core.gates.plans import Row

Passed = Mapping[str, bool | None]  # None: not evaluated


def possible_rows(rows: Sequence[Row], passed: Passed) -> list[Row]:
    """The rows that could be the first to match, however the unknown gates came out."""
    return [rows[number] for number in sorted(set(_first_matches(rows, passed, 0)))]


def _first_matches(rows: Sequence[Row], passed: Passed, number: int) -> Iterator[int]:
    row = rows[number]
    watched, required = ([passed[gate] for gate in gates] for gates in (row.any_fail, row.all_pass))
    if False in required or (watched and all(watched)):
        yield from _first_matches(rows, passed, number + 1)  # the last row has no condition, so this ends
    elif all(required) and (not watched or False in watched):
        yield number
    else:  # Try both outcomes of one gate, which then holds for the later rows too.
        gate = next(gate for gate in (*row.all_pass, *row.any_fail) if passed[gate] is None)
        for outcome in (True, False):
            yield from _first_matches(rows, {**passed, gate: outcome}, number)
