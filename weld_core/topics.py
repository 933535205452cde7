"""The ROS graph's names, types and qualities of service, for nodes, bags and tests alike."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Topic:
    """A topic as our nodes publish it and subscribe to it.

    Attributes:
        name: Absolute. ROS's remapping applies.
        kind: ``package/Type``.
        depth: How many messages may queue.
        reliable: False for what devices may send at best effort, which connects to either.
        latched: Whether a subscriber that comes late still gets the last message.
    """

    name: str
    kind: str
    depth: int = 1
    reliable: bool = True
    latched: bool = False


_IMAGE, _INFO, _CLOUD = "sensor_msgs/Image", "sensor_msgs/CameraInfo", "sensor_msgs/PointCloud2"
_TEXT, _REPORT = "std_msgs/String", "diagnostic_msgs/DiagnosticArray"

COLOR = Topic("/camera/camera/color/image_raw", _IMAGE, 5, reliable=False)
CAMERA_INFO = Topic("/camera/camera/color/camera_info", _INFO, 5, reliable=False)
DEPTH = Topic("/camera/camera/aligned_depth_to_color/image_raw", _IMAGE, 5, reliable=False)
DEPTH_INFO = Topic("/camera/camera/aligned_depth_to_color/camera_info", _INFO, 5, reliable=False)
PROFILES = Topic("/gocator/profile", _CLOUD, 2000)
JOINT_STATES = Topic("/joint_states", "sensor_msgs/JointState", 200, reliable=False)
ROBOT_STATUS = Topic("/robot_status", "industrial_msgs/RobotStatus", 5, reliable=False)
DESCRIPTION = Topic("/robot_description", _TEXT, latched=True)
CLOCK = Topic("/clock", "rosgraph_msgs/Clock")
DIAGNOSTICS = Topic("/diagnostics", _REPORT, 10)

MASK = Topic("/weld/mask", _IMAGE, 5)
KINDS = Topic("/weld/kinds", _IMAGE, 5)
OVERLAY = Topic("/weld/overlay", _IMAGE)
MODEL = Topic("/weld/model", _TEXT, latched=True)
SEAMS = Topic("/weld/seams", "visualization_msgs/MarkerArray", latched=True)
WAYPOINTS = Topic("/weld/waypoints", "geometry_msgs/PoseArray", latched=True)
STATE = Topic("/weld/state", _TEXT, 10, latched=True)
APPROVE = Topic("/weld/approve", _TEXT)
EDIT = Topic("/weld/edit", _TEXT)
PROGRAM = Topic("/weld/program", _TEXT)
STOPPED = Topic("/weld/stopped", _TEXT)
PAUSED = Topic("/weld/paused", _TEXT)
GUARD = Topic("/weld/guard", _TEXT)
SCANNED = Topic("/weld/scanned", _CLOUD)
SAMPLED = Topic("/weld/profile", _CLOUD, 500)
OFFSET = Topic("/weld/offset", "geometry_msgs/PointStamped", 10)
CORRECTED = Topic("/weld/corrected", _CLOUD, latched=True)
UNCORRECTED = Topic("/weld/uncorrected", _REPORT)
BEAD_PHOTO = Topic("/weld/bead_photo", _IMAGE, 10)
BEAD_VERDICT = Topic("/weld/bead_verdict", _REPORT, 10)
SIM_SCENE = Topic("/sim/scene", SEAMS.kind, latched=True)

START, STOP, PAUSE, RESUME = "/weld/start", "/weld/stop", "/weld/pause", "/weld/resume"
SIM_SCORE, SIM_TALLY, SIM_E_STOP = "/sim/score", "/sim/tally", "/sim/e_stop"
"""``std_srvs/Trigger`` services."""

MOVE, WELD = "/weld/move", "/weld/weld"
"""The guard's ``control_msgs/FollowJointTrajectory`` actions: without the arc, and with it.

The second has one for each procedure below it, as in ``/weld/weld/general``.
"""

FOLLOW = "/follow_joint_trajectory"
START_TRAJ_MODE, READ_IO, WRITE_IO = "/start_traj_mode", "/read_single_io", "/write_single_io"
"""MotoROS2's own names."""
