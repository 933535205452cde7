"""What an inspection can say."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, ConfigDict

Verdict = Literal["ok", "review", "nok"]
"""``review`` asks for a person: the check was unsure, or it could not be made."""

_BEST_FIRST: tuple[Verdict, ...] = ("ok", "review", "nok")


class Result(BaseModel):
    """A part of an inspection's outcome, as a job's record keeps it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class PhotoVerdict(Result):
    """What a bead model says of a photo. The probability is None if it could not be asked."""

    verdict: Verdict
    nok_probability: float | None = None
    reason: str = ""


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict of several checks together. No check at all passes nothing."""
    return max(verdicts, key=_BEST_FIRST.index, default="review")
