"""Read a host's SQLite history without changing it."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from jevk.kernel.host import Row


def query_rows(path: Path, query: str) -> Iterator[Row] | None:
    """The rows of a query. None for a file that is no database, or lacks the query's tables."""
    with path.open("rb") as file:
        if file.read(16) != b"SQLite format 3\0":
            return None
    import sqlite3

    def rows(statement: str) -> Iterator[Row]:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode(errors="replace")
            yield from map(dict, database.execute(statement))

    try:
        list(rows(f"EXPLAIN {query}"))
    except sqlite3.DatabaseError:
        return None
    return rows(query)
