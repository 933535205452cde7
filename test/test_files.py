"""Files as people have them give the clean result, or an error that names the cause."""

import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

from weld_cell.record import Record
from weld_cell.report import write_report
from weld_core.cell import DEFAULT_CELL, Cell
from weld_core.errors import BadInput
from weld_core.files import read_json
from weld_core.image_files import read_mask, read_photo
from weld_inspection.laser.clouds import read_cloud
from weld_tracking.profile_files import Scaling, read_profiles

PHOTO = np.random.default_rng(0).integers(256, size=(40, 60, 1), dtype=np.uint8).repeat(3, axis=2)


@pytest.mark.parametrize(
    "saved",
    [
        PHOTO[..., 0],
        np.dstack([PHOTO, np.full_like(PHOTO[..., 0], 255)]),
        PHOTO.astype(np.uint16) * 257,
        PHOTO.astype(np.uint16) << 4,
        PHOTO[..., 0].astype(np.uint16) << 2,
    ],
    ids=["grey", "alpha", "16 bits", "12 of 16 bits", "10 of 16 bits"],
)
@pytest.mark.parametrize("suffix", [".PNG", ".tif"])
def test_photos_read_alike_however_they_are_saved(tmp_path, saved, suffix):
    cv2.imencode(suffix, saved)[1].tofile(path := tmp_path / f"Stoß 1{suffix}")
    assert np.array_equal(read_photo(path), PHOTO)


def test_a_photo_is_turned_upright(tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    Image.fromarray(np.rot90(PHOTO)).save(path := tmp_path / "turned.png", exif=exif)
    assert np.array_equal(read_photo(path), PHOTO)


def test_a_jpeg_that_is_cut_short_is_not_filled_in(tmp_path):
    content = cv2.imencode(".jpg", PHOTO)[1]
    content[: len(content) * 3 // 4].tofile(path := tmp_path / "cut.jpg")
    with pytest.raises(BadInput, match="damaged"):
        read_photo(path)


def test_a_dark_seam_on_white_is_named(tmp_path):
    cv2.imwrite(path := tmp_path / "mask.png", 255 - 255 * np.eye(50, dtype=np.uint8))
    with pytest.raises(BadInput, match="98% of it is bright"):
        read_mask(path)


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    content = cv2.imencode(".png", PHOTO)[1].tobytes()
    header = b"IHDR" + struct.pack(">II", 20_000, 10_000) + content[24:29]
    forged = content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]
    (path := tmp_path / "huge.png").write_bytes(forged)
    with pytest.raises(BadInput, match="200000000 pixels"):
        read_photo(path)


@pytest.mark.parametrize("read", [Cell.load, read_cloud, lambda path: read_json(path, object)])
def test_a_huge_file_is_refused_unread(tmp_path, read):
    with (path := tmp_path / "huge").open("wb") as file:
        file.truncate(2 * 10**9)
    with pytest.raises(BadInput, match=r"2,000\.0 MB"):
        read(path)


def test_an_address_typed_as_the_pendant_shows_it_is_decimal(tmp_path):
    wiring = "output: 10010, gas: 10011, heartbeat: 10012, job_bits: [10013, 10014]"
    arc = f"arc: {{{wiring}, established: 00010, stuck: 00011}}"
    (path := tmp_path / "cell.yaml").write_text(DEFAULT_CELL.read_text().replace("arc: null", arc))
    assert Cell.load(path).settings.arc.established == 10


def test_an_entry_that_stands_twice_is_refused(tmp_path):
    (path := tmp_path / "cell.yaml").write_text(DEFAULT_CELL.read_text() + "\nfixtures: []\n")
    with pytest.raises(BadInput, match='duplicate key "fixtures"'):
        Cell.load(path)


def test_a_text_cloud_may_be_padded(tmp_path):
    points = np.random.default_rng(0).integers(100_000, size=(1100, 3)) / 1000
    header = "VERSION 0.7\nFIELDS x y z\nSIZE 8 8 8\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 1100\nHEIGHT 1"
    header += "\nPOINTS 1100\nDATA ascii"
    np.savetxt(path := tmp_path / "bead.pcd", points, "%9.3f", "\t", " \r\n", header, comments="")
    assert read_cloud(path) == pytest.approx(np.unique(points, axis=0) / 1000)


def test_empty_rows_are_dropouts_among_profiles_and_padding_after_them(tmp_path):
    full, empty = ";".join(map(str, range(12))), ";" * 11
    (path := tmp_path / "scan.csv").write_text("\n".join([full, full, empty, full, empty, empty]))
    assert [np.isnan(each.z).all() for each in read_profiles(path, Scaling())] == [0, 1, 0]


def test_words_from_users_stay_text_in_the_report(tmp_path, cell):
    words = "<script>alert(1)</script>"
    about = {"reason": words, "replay_of": words, "events": [(0, words)]}
    Record(model_sha256="", cell=cell.settings, status="refused", **about).save(tmp_path)
    page = write_report(tmp_path).read_text()
    assert "&lt;script&gt;alert(1)" in page
    assert words not in page
