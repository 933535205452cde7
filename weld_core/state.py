"""What the job tells the other processes, ten times a second."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Phase = Literal[
    "idle",
    "surveying",
    "awaiting_approval",
    "approved",
    "done",
    "partial",
    "held",
    "refused",
    "interrupted",
]


class JobState(BaseModel):
    """The JSON text on ``/weld/state``.

    Attributes:
        cell: The fingerprint of the job's cell file. A node that has another will not serve it.
        phase: The arc may burn only in ``approved``.
        job: The folder of the running job, or of the last one.
        run: New at each start and each resumption. A stop holds for one run.
        approval: The fingerprint of the seams that are shown, once there are any.
        event: The record's newest event; after a refusal, its cause.
    """

    model_config = ConfigDict(frozen=True)

    cell: str
    phase: Phase = "idle"
    job: str = ""
    run: str = ""
    approval: str = ""
    event: str = ""

    @property
    def busy(self) -> bool:
        """Whether a job is running."""
        return self.phase in ("surveying", "awaiting_approval", "approved")
