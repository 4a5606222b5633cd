"""A note of the robots, recordings and policies that certify wrote, in the user's cache folder.

Such a file does not show who made it. The note tells an earlier output, which can be made again,
from the user's work. Where the note is lost, replacing the file has to be asked for.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from certify.file_kinds import Kind

#: Only the latest entries are kept, which bounds the note's size.
_MAX_ENTRIES = 100_000


def digest_of(path: Path) -> str:
    """Of a file's content, or of all the names and contents in a folder."""
    if path.is_dir() and not path.is_symlink():
        entries = [(entry.name, digest_of(entry)) for entry in sorted(path.iterdir())]
        return hashlib.sha256(json.dumps(entries).encode()).hexdigest()
    if path.is_symlink() or not path.is_file():
        return f"a link or a device, which leads to {os.path.realpath(path)}"
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def note(path: Path, kind: Kind, sources: Iterable[Path]) -> None:
    """Record that `path` was just written, from these files."""
    import sqlite3

    with suppress(OSError, sqlite3.Error):
        names = [str(source) for source in sources if source.exists()]
        entry = os.fsencode(path), kind.name, digest_of(path), json.dumps(names)
        _database().parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(_database())) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(
                "CREATE TABLE IF NOT EXISTS outputs (path UNIQUE, kind, digest, sources)"
            )
            row = database.execute("REPLACE INTO outputs VALUES (?, ?, ?, ?)", entry).lastrowid or 0
            database.execute("DELETE FROM outputs WHERE rowid <= ?", (row - _MAX_ENTRIES,))


def can_be_made_again(path: Path, kind: Kind) -> bool:
    """Whether certify wrote this, nobody has changed it, and what it was made from still exists."""
    import sqlite3

    if not os.path.isfile(_database()):
        return False
    with suppress(sqlite3.Error), closing(sqlite3.connect(_database())) as database:
        query = "SELECT digest, sources FROM outputs WHERE path = ? AND kind = ?"
        if entry := database.execute(query, (os.fsencode(path), kind.name)).fetchone():
            digest, sources = entry
            return digest == digest_of(path) and all(map(os.path.exists, json.loads(sources)))
    return False


def _database() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("certify") / "outputs.sqlite"
