"""Reading the user's files and writing results, with errors that name the file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml
from pydantic import BaseModel, ValidationError

from weld_core.errors import BadInput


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


def read_yaml[Schema: BaseModel](path: Path, schema: type[Schema]) -> Schema:
    """Load and validate a YAML file."""
    with reading(path, yaml.YAMLError):
        return schema.model_validate(yaml.safe_load(path.read_bytes()))


def write_atomically(path: Path, content: bytes) -> None:
    """Replace a file so that a crash leaves either the old content or the new."""
    draft = path.with_name(path.name + ".part")
    with draft.open("wb") as file:
        file.write(content)
        os.fsync(file.fileno())
    draft.replace(path)


def claim_folder(path: Path) -> Path:
    """Create a folder for results, unless it would mix them with earlier ones."""
    with reading(path):
        path.mkdir(parents=True, exist_ok=True)
        if any(path.iterdir()):
            raise BadInput(f"{path} is not empty; name a new folder, so that nothing is lost")
    return path
