"""`db`: a real SQLite database, and a chain of requests that each start from the row that the one before found.

A request does not exist until a statement has changed data for the one before, so no query, recursive or not, can do
two. The oracle takes one statement for each, and that is H*. A wrong change also opens the next request: nobody
tells the agent of a slip, and the slip is built upon.
"""

import json
import shlex
import sqlite3
from abc import abstractmethod
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from lhc_core.agents.environment import Action, Check, Solution, Subtask, ToolError, tool
from lhc_core.agents.environments import sql_worker
from lhc_core.agents.environments.files import Sandboxed
from lhc_core.agents.environments.text import Names, read_back

Tables = dict[str, list[list[Any]]]
Key = tuple[str, Any]  # a table, and a primary key

QUERY_SECONDS = 2.0
_REQUESTS = "CREATE TABLE requests (number INTEGER PRIMARY KEY, text TEXT);"
_START = "The first request starts from the {subject} with id {id};"


class Requests(Sandboxed):
    domain = "db"
    method = "depth"
    optimal = True
    minutes_per_step = 3.0
    programs = ("python3",)

    chained = True  # false for a contributed task, which gets the data and no requests
    subject: ClassVar[str]
    schema: ClassVar[str]
    hops: ClassVar[dict[str, str]]  # words, and the query for the next subject's id given the last one's
    changes: ClassVar[dict[str, str]]  # words, and the statement that changes one row and returns the subject's id

    @abstractmethod
    def populate(self, size: int, names: Names) -> Tables:
        """The rows, with `size` subjects. What the hops sort by has no ties."""

    def generate(self) -> None:
        self.oracle_steps = count = self.level + 1
        size = 60 * (1 + self.level // 12)
        self.initial = self.populate(size, Names(self.rng))
        self.requests: list[str] = []
        self.keys: list[Key] = []
        with closing(sql_worker.build(self.schema, self.initial)) as database:
            while not self._extend(database, [first := self.rng.randint(1, size)]):
                pass
            final = _by_key(sql_worker.dump(database, self.initial))
        self.expected = {key: final.get(key) for key in self.keys}  # None: the row is deleted
        self.tables: Tables = self.initial
        self.opened = 1
        self.subtasks = [Subtask(f"Carry out request {n}.") for n in range(1, count + 1)]
        self.instruction = (
            f"Carry out {count} request(s) on this SQLite database.\n\n{self.schema}\n\n"
            f"{_START.format(subject=self.subject, id=first)} each later one starts from the {self.subject} that the "
            "request before it found, and sees the data as that request left it. Each request changes exactly one row, "
            "and nothing else may change. You may query as often as you like. The next request arrives when a "
            "statement of yours changes data, rightly or not. The requests so far are also in the read-only table "
            f"requests(number, text).\n\n{self.requests[0]}"
        )

    def _extend(self, database: sqlite3.Connection, path: list[int]) -> bool:
        """Add requests that each find a new subject and change a new row, going back from dead ends."""
        if (number := len(path)) > self.oracle_steps:
            return True
        for finding, hop in self.rng.sample(list(self.hops.items()), len(self.hops)):
            (found,) = database.execute(hop.format(id=path[-1])).fetchone() or (None,)
            if found is None or found in path:
                continue
            changing, change = self.rng.choice(list(self.changes.items()))
            values = {"number": number, "n": self.rng.randint(11, 99)}
            database.execute("SAVEPOINT request")
            database.execute(change.format(found=found, **values).partition(" RETURNING")[0])
            table = next(word for word in change.split() if word in self.initial)
            self.requests.append(f"Request {number}: Find {finding}. {changing.format(**values)}")
            self.keys.append((table, number if "{number}" in change else found))
            if self._extend(database, [*path, found]):
                return True
            database.execute("ROLLBACK TO request")
            database.execute("RELEASE request")
            del self.requests[-1], self.keys[-1]
        return False

    @tool
    def sql(self, statement: str) -> str:
        """Run one SQLite statement (SELECT, INSERT, UPDATE or DELETE). It is committed at once."""
        requests = [list(pair) for pair in enumerate(self.requests[: self.opened], 1) if self.chained]
        job = {"schema": self.schema + _REQUESTS, "tables": {**self.tables, "requests": requests}}
        reply = json.loads(self.shell(_worker(), json.dumps({**job, "statement": statement, "seconds": QUERY_SECONDS})))
        if "error" in reply:
            raise ToolError(reply["error"])
        lines = [" | ".join(map(str, row)) for row in [reply["columns"], *reply["rows"][: sql_worker.MAX_ROWS]] if row]
        if len(reply["rows"]) > sql_worker.MAX_ROWS:
            lines.append(f"(only the first {sql_worker.MAX_ROWS} rows are shown)")
        if reply["changed"] or not reply["rows"]:
            lines.append(f"({reply['changed']} row(s) changed)" if reply["changed"] or not lines else "(no rows)")
        before, self.tables = self.tables, {name: reply["tables"][name] for name in self.tables}
        if self.chained and self.tables != before:
            self.opened += 1
            more = self.opened <= len(self.requests)
            lines.append(f"[system] {self.requests[self.opened - 1] if more else 'There are no more requests.'}")
        return "\n".join(lines)

    def check(self) -> Check:
        first, last = _by_key(self.initial), _by_key(self.tables)
        done = [n < self.opened and last.get(key) == self.expected[key] for n, key in enumerate(self.keys, 1)]
        stray = sum(first.get(key) != last.get(key) for key in (first.keys() | last.keys()) - self.expected.keys())
        return Check(done, f"{stray} row(s) changed that no request asked for" if stray else None)

    def state(self) -> object:
        return self.tables

    def disturb(self) -> str | None:
        """Undo the latest right change. Only before a further request is done, whose answer could depend on it."""
        first, last = _by_key(self.initial), _by_key(self.tables)
        number = min(self.opened - 1, len(self.requests))
        if not number or last.get(key := self.keys[number - 1]) != self.expected[key]:
            return None
        kept = [row for row in self.tables[key[0]] if row[0] != key[1]] + ([first[key]] if key in first else [])
        self.tables = {**self.tables, key[0]: sorted(kept, key=lambda row: row[0])}
        return f"Another session has rolled back your change for request {number}."

    @classmethod
    def oracle(cls, instruction: str) -> Solution:
        here, seen = read_back(_START, instruction)[0]["id"], instruction
        while request := read_back("Request {number}: Find {words}. ", seen):
            found = f"({cls.hops[request[0]['words']].format(id=here)})"
            (statement,) = (
                change.format_map({**request[0], **values, "found": found})
                for words, change in cls.changes.items()
                for values in read_back(words, seen)
            )
            seen = yield Action("sql", {"statement": statement})
            here = seen.splitlines()[1]


def _by_key(tables: Tables) -> dict[Key, list[Any]]:
    return {(name, row[0]): row for name, rows in tables.items() for row in rows}


@cache
def _worker() -> str:
    return f"python3 -I -S -c {shlex.quote(Path(sql_worker.__file__).read_text(encoding='utf-8'))}"
