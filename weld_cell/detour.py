"""The operator's say on a joint that the laser has followed beyond the approved seam."""

from weld_cell.approval import Offer, edited
from weld_cell.arm import Arm
from weld_cell.journal import Journal
from weld_core.edits import NOT_EDITED, Edits
from weld_core.errors import BadInput, Refusal, WeldError
from weld_planning.motion import Rehearsal


def _check(edits: Edits, offer: Offer) -> None:
    if edits.fingerprint != offer.fingerprint or edits.numbers - offer.seams.keys():
        raise BadInput("it is for other seams than the one that is shown")
    if edits.procedures:
        raise BadInput("a seam that has been scanned keeps its procedure")


def agree_detour(number: int, plan: Rehearsal, arm: Arm, journal: Journal) -> Rehearsal | None:
    """Show a seam's new path until it is approved as shown; None if the seam is dropped.

    An edited path takes the camera's place in the record, but only once it has been approved.

    Raises:
        Refusal: The operator did not agree.
    """
    seams, cell = journal.record.seams, arm.motion.cell
    entry = seams[number - 1]
    draft = unedited = entry.model_copy()
    draft.set_camera_seam(plan.seam)
    while True:
        offer = Offer({number: plan.seam}, {number: entry.procedure}, cell.settings.welding)
        if not isinstance(answer := arm.devices.operator.review(offer), Edits):
            break
        try:
            _check(answer, offer)
            if (changed := edited(draft, number, answer, cell)).status == "dropped":
                entry.status = "dropped"
                journal.note(f"dropped seam {number}")
                return None
            speed = cell.settings.procedure.speed
            plan, draft = arm.motion.rehearse(changed.camera_seam, speed, as_given=True), changed
            journal.note(f"edited: {answer.model_dump_json(exclude_defaults=True)}")
        except WeldError as refusal:
            journal.note(f"{NOT_EDITED}: {refusal}")
    if answer != offer.fingerprint:
        raise Refusal("the joint goes on past what was approved, and the rest was not")
    if draft is not unedited:
        entry.set_camera_seam(plan.seam)
        entry.trimmed, entry.left = draft.trimmed, draft.left
    journal.note(f"approved {answer}")
    return plan
