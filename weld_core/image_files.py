"""Photos, masks, depth images and camera calibrations on disk."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal
from warnings import catch_warnings

import cv2
import numpy as np
from PIL import Image
from pydantic import BaseModel, Field, FiniteFloat, PositiveInt

from weld_core.camera import CameraModel
from weld_core.errors import BadInput
from weld_core.files import read_yaml, reading, write_atomically
from weld_core.geometry import Array

PHOTO_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}


def decode(path: Path, flags: int) -> Array:
    """An image file, as OpenCV decodes it with ``flags``."""
    with reading(path, cv2.error, Image.DecompressionBombError):
        with suppress(OSError), catch_warnings(action="ignore"):
            Image.open(path).close()  # refuses over 179 megapixels, from the header alone
        content = np.fromfile(path, np.uint8)
        image = cv2.imdecode(content, flags) if content.size else None
    if image is None:
        raise BadInput(f"{path}: this is not an image, or it is damaged; use PNG, JPEG or TIFF")
    return image


def list_photos(folder: Path) -> list[Path]:
    """The images in a folder, by name."""
    with reading(folder):
        visible = (path for path in folder.iterdir() if not path.name.startswith("."))
        return sorted(path for path in visible if path.suffix.lower() in PHOTO_SUFFIXES)


def read_photo(path: Path) -> Array:
    """Any photo as 8-bit RGB, turned upright by its EXIF tag."""
    photo = decode(path, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if photo.dtype == np.uint16:  # industrial cameras fill only 10 or 12 of the bits
        bits = next(bits for bits in (8, 10, 12, 16) if int(photo.max()) < 2**bits)
        photo = (photo >> (bits - 8)).astype(np.uint8)
    if photo.dtype != np.uint8:
        raise BadInput(f"{path}: its pixels are {photo.dtype}; save it with 8 or 16 bits")
    return cv2.cvtColor(photo, cv2.COLOR_BGR2RGB)


def read_labels(path: Path) -> Array:
    """A mask's values, taking a coloured pixel's brightest channel."""
    return np.maximum.reduce(cv2.split(decode(path, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)))


def read_mask(path: Path) -> Array:
    """A seam mask as probabilities. The seam is bright, or is painted on a transparent layer.

    So 0/1, 0/255 and 0/65535 read alike.
    """
    layers = np.atleast_3d(decode(path, cv2.IMREAD_UNCHANGED))
    painted = layers.shape[2] == 4 and np.mean(layers[..., 3] == 0) > 0.5 and layers[..., 3].any()
    values = (layers[..., 3] if painted else read_labels(path)).astype(np.float32)
    values /= values.max(initial=1)
    if 0.5 < (bright := np.mean(values > 0.5)) < 1:
        raise BadInput(f"{path}: {bright:.0%} of it is bright; a mask is dark but for the seam")
    return values


def read_depth(path: Path) -> Array:
    """A 16-bit depth image in millimetres, as metres with NaN for no depth."""
    counts = decode(path, cv2.IMREAD_ANYDEPTH)
    if counts.dtype != np.uint16:
        raise BadInput(f"{path}: depth must be 16-bit millimetres, but this is {counts.dtype}")
    return np.where(counts == 0, np.nan, counts / 1000).astype(np.float32)


def encode(name: str, image: Array) -> bytes:
    """An RGB or single-channel image, in the format that a file's name asks for."""
    return cv2.imencode(name, image[..., ::-1] if image.ndim == 3 else image)[1].tobytes()


def write_image(path: Path, image: Array) -> None:
    """Save an image, as `encode` gives it."""
    write_atomically(path, encode(path.name, image))


class _Matrix(BaseModel):
    data: Annotated[list[FiniteFloat], Field(min_length=9, max_length=9)]


class _Coefficients(BaseModel):
    data: list[FiniteFloat]


class _CameraInfo(BaseModel):
    image_width: PositiveInt
    image_height: PositiveInt
    camera_matrix: _Matrix
    distortion_model: Literal["plumb_bob", "rational_polynomial"] = "plumb_bob"
    distortion_coefficients: _Coefficients


def read_camera_info(path: Path) -> CameraModel:
    """A calibration as ROS's ``camera_calibration`` writes it."""
    info = read_yaml(path, _CameraInfo)
    fx, _, cx, _, fy, cy, *_ = info.camera_matrix.data
    distortion = tuple(info.distortion_coefficients.data) or (0.0,) * 5
    if min(fx, fy) <= 0:
        raise BadInput(f"{path}: the focal length is {min(fx, fy)}; calibrate the camera")
    if len(distortion) not in (4, 5, 8):
        raise BadInput(f"{path}: {len(distortion)} distortion coefficients; expected 4, 5 or 8")
    return CameraModel(info.image_width, info.image_height, fx, fy, cx, cy, distortion)
