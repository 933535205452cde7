"""Reading the user's files and writing results, with errors that name the file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from weld_core.errors import BadInput

_MOST_YAML_MB, _MOST_TEXT_MB = 2, 500


@contextmanager
def reading(path: Path | str, *errors: type[Exception]) -> Iterator[None]:
    """Turn what goes wrong while reading ``path`` into `BadInput`."""
    try:
        yield
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ")
            for fault in error.errors()[:5]
        ]
        raise BadInput(f"{path}: {'; '.join(faults)}") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: this is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror or error}") from error
    except (ValueError,) + errors as error:
        raise BadInput(f"{path}: {error}") from error


def within_limit(path: Path, most_mb: int) -> Path:
    """The path of a file that is small enough to be read whole."""
    with reading(path):
        if (size_mb := path.stat().st_size / 1e6) > most_mb:
            raise ValueError(f"it has {size_mb:,.1f} MB, and such a file may have {most_mb:,}")
    return path


def read_text(path: Path) -> str:
    """A whole text file."""
    with reading(path):
        return within_limit(path, _MOST_TEXT_MB).read_text("utf-8-sig")


def read_json[Content](path: Path, schema: type[Content]) -> Content:
    """Load and validate a JSON file."""
    with reading(path):
        return TypeAdapter(schema).validate_json(read_text(path))


def read_yaml[Schema: BaseModel](path: Path, schema: type[Schema]) -> Schema:
    """Load and validate a file in YAML 1.2.

    PyYAML's 1.1 would read the I/O address 00010 as 8, and let a repeated key override the first.
    """
    with reading(path, YAMLError), within_limit(path, _MOST_YAML_MB).open("rb") as file:
        if (content := YAML(typ="safe", pure=True).load(file)) is None:
            raise ValueError("the file is empty")
        return schema.model_validate(content)


def write_atomically(path: Path, content: bytes) -> None:
    """Replace a file so that a crash leaves either the old content or the new."""
    draft = path.with_name(path.name + ".part")
    with draft.open("wb") as file:
        file.write(content)
        os.fsync(file.fileno())
    draft.replace(path)


def claim_file(path: Path) -> Path:
    """Make the folder for a new file, unless that file would replace an earlier result."""
    if path.exists():
        raise BadInput(f"{path} exists; name a new file, so that nothing is lost")
    with reading(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
    return path


def claim_folder(path: Path) -> Path:
    """Create a folder for results, unless it would mix them with earlier ones."""
    with reading(path):
        path.mkdir(parents=True, exist_ok=True)
        if any(path.iterdir()):
            raise BadInput(f"{path} is not empty; name a new folder, so that nothing is lost")
    return path
