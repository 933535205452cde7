"""The job's survey and correction, on what a bag recorded."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from weld_cell.procedures import choose_procedure
from weld_cell.record import PHOTO, Listener, Record, SeamRecord, save_mask
from weld_cell.replay.passes import RecordedLaser, Scans, as_travelled, scanned_part
from weld_cell.replay.stills import Look, RecordedCamera
from weld_cell.replay.topics import Wishes, camera_topics, joint_topic, profile_topic
from weld_cell.replay.tracks import Origin, Rig, Track
from weld_cell.replay.transforms import Tree
from weld_core.bags import Bag
from weld_core.cell import Cell
from weld_core.errors import BadInput, Refusal, WeldError
from weld_core.geometry import Array
from weld_core.image_files import write_image
from weld_core.mask import SeamMask
from weld_core.seam import Centerline, Seam
from weld_core.trajectory import Window
from weld_planning.course import split_at_corners
from weld_planning.overview import overview
from weld_planning.survey import check_depth
from weld_planning.views import merge
from weld_tracking.correction import correct
from weld_tracking.rescan import MAX_RESCANS, better_path

_ORIGINS = {
    "cell": "the cell file's calibration",
    "bag": "the bag's transforms",
    "drawing": "the URDF's drawing, which is no calibration",
}


@dataclass
class Found:
    """A centerline with its entry in the record and, once located, its seam and that one's legs."""

    line: Centerline
    entry: SeamRecord
    seam: Seam | None = None
    legs: list[Seam] = field(default_factory=list)


@contextmanager
def _may_refuse(entry: SeamRecord, *errors: type[WeldError]) -> Iterator[None]:
    try:
        yield
    except errors as refusal:
        entry.status, entry.reason = "refused", str(refusal)


def _windows(scans: Scans) -> list[Window]:
    return [(scan[0].stamp, scan[-1].stamp) for leg in scans for scan in leg]


@dataclass
class Replay:
    """The first job in a bag, done again as far as it needs no arm.

    Attributes:
        bag: The stretch to read.
        wishes: The topics that the user named.
        cell: Gives the table, the sensors' limits, and any calibration.
        segment: Finds seam pixels in an RGB image.
        record: Filled in as the replay goes. Any program in it says how many views there are.
        folder: Where the record is saved.
        listener: Hears the events.
        found: The seams.
        topics: What was read for each purpose.
        calibration: Where each mount came from.
    """

    bag: Bag
    wishes: Wishes
    cell: Cell
    segment: Callable[[Array], SeamMask]
    record: Record
    folder: Path
    listener: Listener
    found: list[Found] = field(default_factory=list)
    topics: dict[str, str] = field(default_factory=dict)
    calibration: dict[str, Origin] = field(default_factory=dict)

    def run(self) -> None:
        """Replay. It is ``done`` unless something was refused; a bad bag raises `BadInput`."""
        topics = camera_topics(self.bag, self.wishes)
        profiles = profile_topic(self.bag, self.wishes)
        rig = Rig(self.cell, Tree.read(self.bag), joint_topic(self.bag, self.wishes))
        camera = RecordedCamera(self.bag, topics, rig.track(self.bag, "camera", topics.color))
        self.topics = asdict(topics) | {"pose": camera.track.source}
        try:
            last = self._survey(camera)
            if profiles is not None and any(each.legs for each in self.found):
                self._scan(rig, profiles, last)
            for number, entry in enumerate(self.record.seams, 1):
                if entry.status == "refused":
                    raise Refusal(f"seam {number}: {entry.reason}")
            self.record.status = "done"
        except Refusal as refusal:
            self.record.status, self.record.reason = "refused", str(refusal)
        self.record.save(self.folder)

    def _note(self, stamp: float, event: str) -> None:
        self.record.events.append((round(stamp, 3), event))
        self.listener(event)

    def _note_track(self, stamp: float, link: str, track: Track) -> None:
        self.calibration[link] = track.origin
        origin = _ORIGINS[track.origin]
        self._note(stamp, f"the {link}'s pose is from {track.source}, and its mount from {origin}")

    def _survey(self, camera: RecordedCamera) -> Look:
        """Find and locate the seams, and return the last look."""
        settings = self.cell.settings
        looks: list[Look] = []
        for look in camera.looks(self.segment, settings, self.record.program):
            frame = look.view.frame
            if not looks:
                self._note_track(frame.stamp, "camera", camera.track)
                write_image(self.folder / PHOTO, frame.color)
                check_depth(frame, settings.camera)
            looks.append(look)
            self._note(frame.stamp, f"took view {len(looks)}")
        views = [look.view for look in looks]
        mask, findings = overview(merge(views), views, settings)
        findings = [each for each in findings if not each.welded]
        save_mask(self.folder, mask)
        count, top = f"{len(findings)} seam{'s' * (len(findings) != 1)}", settings.table.max_m[2]
        self._note(frame.stamp, f"found {count} above the table, whose top is at z = {top:g} m")
        self.found = [Found(each.line, SeamRecord.of(each.line)) for each in findings]
        self.record.seams = [each.entry for each in self.found]
        for each, finding in zip(self.found, findings, strict=True):
            with _may_refuse(each.entry, WeldError):
                if finding.seam is None:
                    raise Refusal(finding.reason)
                each.seam, each.entry.reason = finding.seam, finding.reason
                each.entry.set_found(finding.seam)
                each.legs = split_at_corners(finding.seam)
        return looks[-1]

    def _scan(self, rig: Rig, topic: str, last: Look) -> None:
        """Correct each seam that the laser travelled along after the last look."""
        try:
            track = rig.track(self.bag, "laser", topic)
        except BadInput as error:  # the camera's seams still stand
            raise Refusal(str(error)) from error
        self.topics["profile"] = topic
        self._note_track(last.view.frame.stamp, "laser", track)
        frame = self.bag.first(topic).message.header.frame_id
        self.calibration["tcp"], laser_from_tcp = rig.mount(("laser", "tcp"), (frame, "tcp"))
        settings, located = self.cell.settings, [each for each in self.found if each.legs]
        delay = settings.calibration.laser_delay_ms / 1000 if settings.calibration else 0.0
        laser = RecordedLaser(self.bag, topic, track, delay, laser_from_tcp[:3, 3], settings.laser)
        passes = laser.passes(last.left, [each.legs for each in located])
        for each, visits in zip(located, passes, strict=True):
            if not visits:
                number = self._number(each)
                self._note(self.record.events[-1][0], f"the laser did not scan seam {number}")
            for piece, scans in self._pieces(each, visits, laser):
                with _may_refuse(piece.entry, Refusal):
                    self._correct(piece, scans, laser)

    def _number(self, found: Found) -> int:
        return next(n for n, each in enumerate(self.found, 1) if each is found)

    def _pieces(
        self, found: Found, visits: list[Scans], laser: RecordedLaser
    ) -> Iterator[tuple[Found, Scans]]:
        """As in a job, the first piece takes the seam's own entry and the others come last."""
        whole, unscanned = Seam.through(found.legs), found.entry.model_copy()
        for scans in visits:
            if (part := scanned_part(whole, scans)) is None:
                yield found, scans
                return
            piece = found
            if scans is not visits[0]:
                update = {"piece_of": self._number(found), "found": []}
                piece = Found(found.line, unscanned.model_copy(update=update))
                self.found.append(piece)
                self.record.seams.append(piece.entry)
            piece.seam, piece.legs = part, split_at_corners(part)
            piece.entry.set_camera_seam(part)
            since = min(scan[0].received for leg in scans for scan in leg)
            for own in laser.passes(since, [piece.legs])[0][:1]:
                yield piece, own

    def _correct(self, found: Found, scans: Scans, laser: RecordedLaser) -> None:
        entry, number = found.entry, self._number(found)
        legs, scans = as_travelled(found.legs, scans)
        if legs is not found.legs:
            found.seam, found.legs = Seam.through(legs), legs
            entry.set_camera_seam(found.seam)
        entry.scans_s = _windows(scans)
        settings, measured = self.cell.settings, laser.measure(scans)
        for _ in range(MAX_RESCANS):
            if (path := better_path(legs, measured, settings.laser)) is None:
                break
            since = max(scan[-1].received for leg in scans for scan in leg)
            again = laser.passes(since, [better := split_at_corners(path)])[0]
            if not (again and all(again[0])) or scanned_part(path, again[0]):
                break
            legs, scans = as_travelled(better, again[0])
            entry.rescans_s += _windows(scans)
            measured = laser.measure(scans)
        entry.procedure = choose_procedure(settings, entry.kind)
        correction = correct(legs, measured, settings.procedures[entry.procedure], settings.laser)
        entry.set_correction(correction)
        size = f"{correction.seam.kind}, {1000 * correction.seam.length:.0f} mm"
        self._note(_windows(scans)[-1][1], f"scanned seam {number}: {size}")
