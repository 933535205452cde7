"""Find the joint in one profile."""

from weld_core.errors import BadInput
from weld_core.profile import JOINTS, Profile
from weld_tracking.angled_joints import angled_joints
from weld_tracking.faces import find_faces
from weld_tracking.joint import Joint, NoJoint
from weld_tracking.level_joints import level_joints

_MIN_CONFIDENCE = 0.4


def fit_joint(profile: Profile, kind: str = "auto") -> Joint | NoJoint:
    """The reading of a profile that explains most of its returns.

    Args:
        profile: Its points may come in any order.
        kind: One of `JOINTS`, or ``auto`` to accept whichever fits best.
    """
    if kind not in ("auto", *JOINTS):
        raise BadInput(f"unknown joint {kind!r}; choose auto or one of {', '.join(JOINTS)}")
    outline = find_faces(profile)
    if not outline.faces:
        return NoJoint("too few returns lie on a straight surface")
    readings = [*filter(None, (*angled_joints(outline, kind), *level_joints(outline, kind)))]
    if not readings:
        return NoJoint("the surface has no gap, groove, step or corner")
    best = max(readings, key=lambda joint: joint.confidence + 0.1 * (joint.kind == kind))
    if best.confidence < _MIN_CONFIDENCE:
        return NoJoint(f"the best fit, a {best.kind}, is too doubtful")
    if kind not in ("auto", best.kind):
        return NoJoint(f"this looks like a {best.kind}, not a {kind}")
    return best
