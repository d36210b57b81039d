"""Runs one untrusted SQL statement. This file's text is what the sandbox's own python3 executes, so it stands alone.

Reads {schema, tables, statement, seconds} as JSON, and prints {columns, rows, changed, tables} or {error}.
"""

import json
import sqlite3
import sys
import time

MAX_ROWS = 50
_RECURSIVE = 33  # SQLITE_RECURSIVE and SQLITE_FUNCTION, which old Pythons do not name
_FUNCTION = 31
_READING_PRAGMAS = ("table_info", "table_xinfo", "table_list", "foreign_key_list", "index_list")


def build(schema: str, tables: dict) -> sqlite3.Connection:
    database = sqlite3.connect(":memory:", isolation_level=None)
    database.executescript(schema)
    for name, rows in tables.items():
        if rows:
            database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(rows[0]))})", rows)
    return database


def dump(database: sqlite3.Connection, tables: dict) -> dict:
    return {name: [list(row) for row in database.execute(f"SELECT * FROM {name} ORDER BY 1")] for name in tables}


def _authorise(action: int, first: str, second: str, *_: object) -> int:
    if action in (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE):
        allowed = first != "requests"
    elif action == _FUNCTION:
        allowed = second not in ("load_extension", "fts3_tokenizer")
    elif action == sqlite3.SQLITE_PRAGMA:
        allowed = first.lower() in _READING_PRAGMAS
    else:
        allowed = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, _RECURSIVE)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def execute(schema: str, tables: dict, statement: str, seconds: float) -> dict:
    database = build(schema, tables)
    before, deadline = database.total_changes, time.process_time() + seconds
    database.set_authorizer(_authorise)  # type: ignore[arg-type]
    database.set_progress_handler(lambda: time.process_time() > deadline, 10_000)
    try:
        cursor = database.execute(statement)
        rows = cursor.fetchmany(MAX_ROWS + 1)
        columns = [column[0] for column in cursor.description or ()]
        cursor.close()
        changed = database.total_changes - before
        return {"columns": columns, "rows": rows, "changed": changed, "tables": dump(database, tables)}
    except (sqlite3.Error, sqlite3.Warning, ValueError, MemoryError) as error:
        reasons = {
            "interrupted": f"The statement ran for more than {seconds:g} seconds.",
            "not authorized": "Not allowed: only SELECT, and INSERT, UPDATE or DELETE on the data tables.",
            "": "The statement ran out of memory.",
        }
        return {"error": reasons.get(str(error), str(error))}


if __name__ == "__main__":
    print(json.dumps(execute(**json.load(sys.stdin)), default=bytes.hex))
