"""Hashes and seeds that are the same in every process and Python version."""

import hashlib
import json
from pathlib import Path


def digest(value: object) -> str:
    """The sha256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode("ascii")).hexdigest()


def derive_seed(*parts: object) -> int:
    """A seed from the sha256 of `parts`. It has 31 bits, the most that every server accepts."""
    return int(digest(parts)[:8], 16) >> 1


def file_digest(path: Path, length: int | None = None) -> str:
    """The sha256 of a file, or of its first `length` bytes."""
    sha = hashlib.sha256()
    left = path.stat().st_size if length is None else length
    with path.open("rb") as file:
        while left > 0 and (block := file.read(min(left, 1 << 20))):
            sha.update(block)
            left -= len(block)
    return sha.hexdigest()
