"""Results as JSON Lines or as a short table, and progress for people."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from weld_core.errors import BadInput, Refusal

Row = dict[str, Any]


def _cell(value: Any) -> str:
    if isinstance(value, dict):
        return "  ".join(f"{name} {_cell(each)}" for name, each in value.items())
    if isinstance(value, float):
        return f"{round(value, 3) + 0.0:.3f}"
    return "-" if value is None else str(value)


class Output:
    """Where a command's results go. With JSON, nothing else reaches standard output."""

    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self._rows: list[Row] = []

    def result(self, line: Row, *table_rows: Row) -> None:
        """One JSON line, or its rows of the table. Without such rows, the line is the row."""
        if self._as_json:
            print(json.dumps(line, allow_nan=False), flush=True)
        else:
            self._rows += table_rows or [line]

    def detail(self, line: Row) -> None:
        """One JSON line that the table leaves out."""
        if self._as_json:
            self.result(line)

    def status(self, text: str) -> None:
        """Say what is going on."""
        if not self._as_json:
            print(text, file=sys.stderr, flush=True)

    def problem(self, text: str) -> None:
        """Say what went wrong."""
        print(f"weld: {text}", file=sys.stderr, flush=True)

    def batch[Item](self, items: Iterable[Item], work: Callable[[Item], None]) -> int:
        """Go on past a file, or other item, that fails, and return the worst exit status."""
        status = 0
        for item in items:
            try:
                work(item)
            except (BadInput, Refusal) as error:
                self.problem(str(error))
                status = max(status, 2 if isinstance(error, BadInput) else 1)
        return status

    def progress[Item](self, items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
        """Pass items on, under a progress bar."""
        from rich.console import Console
        from rich.progress import track

        yield from track(items, label, total, console=Console(stderr=True), disable=self._as_json)

    def finish(self) -> None:
        """Print the table: a single row runs down the page, and several run across it."""
        rows = [[*map(_cell, row.values())] for row in self._rows]
        if not rows:
            return
        names = [*self._rows[0]]
        lines = [*zip(names, rows[0], strict=True)] if len(rows) == 1 else [names, *rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            print("  ".join(map(str.ljust, line, widths)).rstrip())
