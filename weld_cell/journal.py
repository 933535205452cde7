"""A job's folder, kept up to date as the job goes."""

import os
from dataclasses import dataclass
from pathlib import Path

from weld_cell.record import RECORD, Listener, Record
from weld_core.clock import Clock
from weld_core.files import write_atomically

RESERVE = "reserve"
_RESERVE_BYTES = 4 << 20


@dataclass
class Journal:
    """Saves the record after every event, and holds back room on the disk for the last one."""

    record: Record
    folder: Path
    clock: Clock
    listener: Listener = lambda event: None

    def put(self, name: str, content: bytes) -> None:
        """Write a file, whole or not at all."""
        write_atomically(self.folder / name, content)

    def remove(self, name: str) -> None:
        """Delete a file, if it is there."""
        (self.folder / name).unlink(missing_ok=True)

    def note(self, event: str) -> None:
        """Add an event, and save the record."""
        self.record.events.append((round(self.clock.now(), 3), event))
        self.put(RECORD, self.record.model_dump_json().encode())
        self.listener(event)

    def open(self, event: str) -> None:
        """Begin, or go on after an interruption."""
        self.record.status, self.record.reason = "running", ""
        self.note(event)
        self.put(RESERVE, os.urandom(_RESERVE_BYTES))  # which no file system can compress

    def close(self) -> None:
        """Save the outcome, even on a disk that has filled up."""
        self.remove(RESERVE)
        self.note(self.record.reason or "finished")
