"""The changes that an operator may ask for before approving seams."""

from pydantic import BaseModel, ConfigDict, NonNegativeFloat

NOT_EDITED = "the edit was not made"
"""How the event begins that refuses one."""


class Edits(BaseModel):
    """Seams go by the numbers that are shown. As JSON, this is the text on ``/weld/edit``.

    Attributes:
        fingerprint: That of the seams which the operator was looking at.
        drop: Seams to leave out.
        reverse: Seams to weld from their other end.
        trim_mm: What to take off a seam's start and its end, as they are shown.
        procedures: Another procedure for a seam.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    fingerprint: str
    drop: frozenset[int] = frozenset()
    reverse: frozenset[int] = frozenset()
    trim_mm: dict[int, tuple[NonNegativeFloat, NonNegativeFloat]] = {}
    procedures: dict[int, str] = {}

    @property
    def numbers(self) -> frozenset[int]:
        """The seams that it changes."""
        return self.drop.union(self.reverse, self.trim_mm, self.procedures)
