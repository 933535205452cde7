"""How a piece of a seam is to be worked on, where the arm cannot take the seam whole."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Manner:
    """The default leaves everything to the planner. Pairs are for the start and the end, in metres.

    Attributes:
        bend: The sign of joint 5, or 0 for either.
        side: 1 if the laser is ahead of the wire, -1 if it trails, or 0 for either.
        overruns: How far the scans run past each end, or short of it if that is negative. The weld
            stops there. With None, it ends where the laser sees the joint end.
        unmeasured: How far the weld may run on past the last measurement, to reach each end.
    """

    bend: int = 0
    side: int = 0
    overruns: tuple[float | None, float | None] = None, None
    unmeasured: tuple[float, float] = 0.0, 0.0

    @property
    def stops(self) -> tuple[bool, bool]:
        """Which ends are the planner's, and not the joint's own."""
        return self.overruns[0] is not None, self.overruns[1] is not None

    @property
    def unscanned(self) -> tuple[float, float]:
        """The length at each end that the laser does not pass over."""
        first, last = (max(-(overrun or 0.0), 0.0) for overrun in self.overruns)
        return first, last

    def reversed(self) -> "Manner":
        """The same postures, for travel the other way."""
        return Manner(self.bend, -self.side, self.overruns[::-1], self.unmeasured[::-1])


FREE = Manner()
