"""Each step of a calibration, from a session to the next version of the calibration file."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np

from weld_cell.calibration.adjustment import nudged
from weld_cell.calibration.check import measure_miss
from weld_cell.calibration.delay import measure_delay
from weld_cell.calibration.mounts import (
    Board,
    Measured,
    Session,
    measure_camera,
    measure_laser,
    measure_tip,
    refined,
)
from weld_core.calibration import CalibrationFile, Mount
from weld_core.errors import Refusal
from weld_core.geometry import Array
from weld_core.robot import Robot

MAX_MISS_MM = 1.0
MAX_APPLIED_MM = 3.0

Figures = dict[str, Any]


def _mm(metres: Any) -> Any:
    return np.round(1000 * np.asarray(metres), 3).tolist()


def _held_out(misses: Array) -> Figures:
    return {"held_out_mm": {"rms": _mm(np.sqrt(np.mean(misses**2))), "max": _mm(misses.max())}}


@dataclass(frozen=True)
class Calibrator:
    """Measures one thing more than ``before`` holds.

    Attributes:
        robot: As it is drawn, with the procedure's stick-out.
        stick_out: ``tcp`` as the URDF has it, from ``tcp`` with that stick-out.
        before: What has been measured so far.
        session: Makes the operator's session, for the robot as far as it is known.
    """

    robot: Robot
    stick_out: Array
    before: CalibrationFile
    session: Callable[[Robot], Session]

    @property
    def _touches(self) -> str:
        """The name of the tip's observations, which hold for one length of wire."""
        return f"tip{1000 * self.stick_out[2, 3]:+z.1f}mm"

    def _session(self) -> Session:
        mounts = {name: mount.transform for name, mount in self.before.mounts.items()}
        if "tcp" in mounts:
            mounts["tcp"] = mounts["tcp"] @ self.stick_out
        return self.session(self.robot.with_mounts(mounts))

    def _after(self, step: str, figures: Figures, **changes: Any) -> CalibrationFile:
        made = {"time": datetime.now(UTC).isoformat(timespec="seconds"), **figures}
        return self.before.model_copy(update={"steps": self.before.steps | {step: made}, **changes})

    def _mount(self, name: str, transform: Array) -> Mount:
        return Mount.of(transform @ np.linalg.inv(self.stick_out) if name == "tcp" else transform)

    def _mounted(
        self, step: str, name: str, measure: Callable[[Session], Measured]
    ) -> CalibrationFile:
        session = self._session()
        mount, fit, rows = measure(session)
        mounts, observed = {name: mount}, dict(self.before.observed)
        if rows is not None:
            observed[self._touches if name == "tcp" else name] = rows.round(8).tolist()
            observed = {key: observed[key] for key in ("laser", self._touches) if key in observed}
            if len(observed) == 2:
                mounts |= refined(session.robot, *map(np.array, observed.values()))
        moved = (mounts[name] - session.robot.mount("tool0", name))[:3, 3]
        figures = {
            "poses": len(fit.held_out),
            "dropped": len(fit.dropped),
            **_held_out(fit.held_out),
            "doubt_mm": _mm(fit.doubts[:3].max()),
            "moved_mm": _mm(np.linalg.norm(moved)),
        }
        changes = {link: self._mount(link, transform) for link, transform in mounts.items()}
        return self._after(step, figures, observed=observed, **changes)

    def camera(self, board: Board) -> CalibrationFile:
        """The camera's mount."""
        return self._mounted("camera", "camera", lambda session: measure_camera(session, board))

    def laser(self) -> CalibrationFile:
        """The laser's mount."""
        return self._mounted("laser", "laser", measure_laser)

    def tip(self) -> CalibrationFile:
        """The wire's tip."""
        return self._mounted("tip", "tcp", measure_tip)

    def delay(self) -> CalibrationFile:
        """The laser's delay."""
        delay = measure_delay(self._session())
        figures = {
            "strokes": len(delay.held_out),
            **_held_out(delay.held_out),
            "doubt_ms": _mm(delay.doubt),
            "delay_ms": _mm(delay.seconds),
        }
        return self._after("delay", figures, laser_delay_ms=_mm(delay.seconds))

    def check(self, max_miss_mm: float = MAX_MISS_MM, *, apply: bool = False) -> CalibrationFile:
        """The wire against the laser. A failure suspends the calibration until a check passes.

        Args:
            max_miss_mm: The most that passes.
            apply: Move the tip by the miss, as after a change of the contact tip.
        """
        if missing := set(self.before.missing) - {"camera"}:
            raise Refusal(
                f"there is nothing to check until these are measured: {', '.join(sorted(missing))}"
            )
        session = self._session()
        miss = measure_miss(session, (self.before.laser_delay_ms or 0) / 1000)
        size = _mm(np.linalg.norm(miss))
        applied = apply and size <= MAX_APPLIED_MM
        passed = applied or size <= max_miss_mm
        tip = nudged(session.robot.mount("tool0", "tcp"), np.append(miss, np.zeros(3)))
        figures = {
            "miss_mm": size,
            "miss_in_tcp_mm": _mm(miss),
            "passed": passed,
            "applied": applied,
        }
        if not applied:
            return self._after("check", figures, suspended=not passed)
        observed = {key: rows for key, rows in self.before.observed.items() if key == "laser"}
        return self._after(
            "check", figures, suspended=False, tcp=self._mount("tcp", tip), observed=observed
        )
