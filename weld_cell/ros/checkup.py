"""``weld check``: listen to a running cell, and say how to mend what is wrong. Nothing moves."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from weld_core import topics
from weld_core.cell import Cell
from weld_core.decoding import stamp_of
from weld_core.errors import Refusal, WeldError
from weld_core.ros.health import Level
from weld_core.ros.node import Node
from weld_core.state import JobState
from weld_core.topics import Topic
from weld_core.urdf import urdf_text
from weld_planning.backends import make_motions
from weld_planning.node import Looks
from weld_planning.survey import bare_table, check_depth, posed

_DISCOVERY_S, _LISTEN_S = 3.0, 4.0
_MAX_AHEAD_S = 0.005
_PROFILE_SPACING_MM = 0.6
_MIN_TABLE_SHARE = 0.1
_NODES = {
    "segmentation": "masks",
    "tracking": topics.PROFILES.name,
    "gocator": "sensor",
    "guard": "controller",
}
_SYNC = "synchronise the clocks of all computers, and keep sync_timeclock_with_agent on"


@dataclass(frozen=True)
class Finding:
    """The outcome of one check. One that cannot run has failed."""

    check: str
    ok: bool
    found: str
    mend: str | None


def _require(holds: object, found: str) -> str:
    if not holds:
        raise Refusal(found)
    return found


class _Listener:
    """What a few seconds on the graph show."""

    def __init__(self, node: Node, cell: Cell) -> None:
        self._node, self._cell, self._looks = node, cell, Looks(node, cell)
        self._ages: dict[Topic, list[float]] = defaultdict(list)
        self._texts: dict[Topic, str] = {}
        self._healths: dict[str, Any] = {}
        for topic in (topics.JOINT_STATES, topics.COLOR, topics.PROFILES):
            node.subscribe(topic, partial(self._time, topic))
        for topic in (topics.STATE, topics.DESCRIPTION):
            node.subscribe(topic, partial(self._read, topic))
        node.subscribe(
            topics.DIAGNOSTICS,
            lambda report: self._healths.update({s.name: s for s in report.status}),
        )
        node.sleep(_DISCOVERY_S)
        self._ages.clear()
        node.sleep(_LISTEN_S)
        self._heard = {topic: np.array(ages) for topic, ages in [*self._ages.items()]}

    def _time(self, topic: Topic, message: Any) -> None:
        self._ages[topic].append(self._node.now() - stamp_of(message))

    def _read(self, topic: Topic, text: Any) -> None:
        self._texts[topic] = text.data

    def _text(self, topic: Topic) -> str:
        return self._texts.get(topic) or _require(False, f"nothing on {topic.name}")

    def rate(self, topic: Topic, least_hz: float) -> str:
        rate = len(self._heard.get(topic, ())) / _LISTEN_S
        return _require(rate >= least_hz, f"{rate:.0f} Hz on {topic.name}; {least_hz:.0f} needed")

    def clock(self, topic: Topic, most_s: float) -> str:
        _require(topic in self._heard, f"nothing on {topic.name}")
        age = self._heard[topic].min()
        return _require(
            -_MAX_AHEAD_S <= age <= most_s, f"the freshest is {round(1000 * age)} ms old"
        )

    def health(self, name: str) -> str:
        _require(name in self._healths, f"it does not report on {topics.DIAGNOSTICS.name}")
        return _require(self._healths[name].level < Level.ERROR, self._healths[name].message)

    def same_cell(self) -> str:
        theirs = JobState.model_validate_json(self._text(topics.STATE)).cell
        _require(theirs == self._cell.fingerprint, "it has another cell file")
        return "it has this cell file"

    def transforms(self) -> str:
        same = self._text(topics.DESCRIPTION) == urdf_text(self._cell.robot)
        _require(same, f"{topics.DESCRIPTION.name} is not this cell's robot")
        count = self._node.ros.count_publishers("/tf_static")
        return _require(count, f"{count} publish /tf_static")

    def table(self) -> str:
        """Joint states, the camera's mount and the cell file all have to agree for this."""
        settings = self._cell.settings
        frame, mask = self._looks.look(self._node.now())
        check_depth(frame, settings.camera)
        view = posed(frame, mask, self._cell.robot, self._looks.joints.joint_log)
        heights = view.points[..., 2][bare_table(view.points, settings.table) > 0]
        share = np.sum(np.abs(heights - settings.table.max_m[2]) < 0.005) / frame.depth.size
        return _require(share >= _MIN_TABLE_SHARE, f"{share:.0%} of the frame is at its height")


def _calibration(cell: Cell) -> str:
    _require(cell.settings.calibration, "the cell file has none")
    return "the cell file has one"


def _planner(cell: Cell) -> str:
    motion = next(iter(make_motions(cell).values()))
    tcp = motion.cell.robot.base_from("tcp", cell.views)
    solved = motion.planner.solve(tcp, cell.views + 0.01)
    _require(np.allclose(solved, cell.views, atol=1e-3), "it cannot solve the taught views")
    for start, goal in pairwise(cell.views):
        motion.transit(start, goal)
    return f"{cell.settings.robot.planner} solves and connects the taught views"


def check_cell(node: Node, cell: Cell) -> Iterator[Finding]:
    """Each check in turn."""
    heard, settings = _Listener(node, cell), cell.settings
    joints, color, profiles = topics.JOINT_STATES, topics.COLOR, topics.PROFILES
    laser_hz = settings.laser.scan_speed_mm_s / _PROFILE_SPACING_MM
    nodes = _NODES | ({"inspection": "model"} if settings.bead_model else {})
    checks: dict[str, tuple[Callable[[], str], str]] = {
        "robot rate": (partial(heard.rate, joints, 40), "start MotoROS2 and the micro-ROS agent"),
        "robot clock": (partial(heard.clock, joints, 0.03), _SYNC),
        "camera rate": (partial(heard.rate, color, 1), "give its driver our Fast DDS profile"),
        "camera clock": (partial(heard.clock, color, 0.2), "switch the camera's global time on"),
        "laser rate": (
            partial(heard.rate, profiles, laser_hz),
            "raise it, or lower the scan speed",
        ),
        "laser clock": (partial(heard.clock, profiles, 0.03), _SYNC),
        **{
            f"{name} node": (partial(heard.health, f"{name}: {what}"), "see its log")
            for name, what in nodes.items()
        },
        "job node": (heard.same_cell, "launch cell.launch.py with this cell file"),
        "transforms": (heard.transforms, "run only the launch file's robot_state_publisher"),
        "calibration": (partial(_calibration, cell), "measure it: see docs/calibration.md"),
        "table": (heard.table, "jog to the first view; correct table or the camera's calibration"),
        "planner": (partial(_planner, cell), "see docs/motion.md, or teach other views"),
    }
    for name, (check, mend) in checks.items():
        try:
            yield Finding(name, True, check(), None)
        except WeldError as failure:
            yield Finding(name, False, str(failure), mend)
