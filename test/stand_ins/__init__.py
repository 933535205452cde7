"""Stand-ins for the interface packages that only a real ROS install has.

They hold just the types that the nodes use, field for field, so they match on the wire.
"""

import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

HERE = Path(__file__).parent
PACKAGES = ("control_msgs", "industrial_msgs", "motoros2_interfaces")


def _build(package, cache):
    """Build once for each content and interpreter, and give the install prefix."""
    sources = [HERE / "CMakeLists.txt", *sorted((HERE / package).glob("*/*"))]
    digest = hashlib.sha256(sys.prefix.encode() + b"".join(p.read_bytes() for p in sources))
    prefix = cache / f"{package}-{digest.hexdigest()[:12]}"
    if not (prefix / "built").exists():
        with tempfile.TemporaryDirectory() as scratch:
            source, build = shutil.copytree(HERE, Path(scratch, "source")), Path(scratch, "build")
            manifest = (HERE / "package.xml.in").read_text().replace("PACKAGE", package)
            (source / "package.xml").write_text(manifest)
            settings = {
                "PACKAGE": package,
                "BUILD_TESTING": "OFF",
                "CMAKE_INSTALL_PREFIX": prefix,
                "CMAKE_INSTALL_RPATH": "$ORIGIN",
                "CMAKE_PREFIX_PATH": sys.prefix,
                "Python3_EXECUTABLE": sys.executable,
                "PYTHON_INSTALL_DIR": "python",
            }
            options = [f"-D{name}={value}" for name, value in settings.items()]
            known = filter(None, [os.environ.get("AMENT_PREFIX_PATH"), sys.prefix])
            env = os.environ | {"AMENT_PREFIX_PATH": os.pathsep.join(known)}
            for command in (
                ["-S", source, "-B", build, *options],
                ["--build", build, "-j2", "-t", "install"],
            ):
                subprocess.run(["cmake", *command], env=env, check=True)
        (prefix / "built").touch()
    return prefix


def provide(cache):
    """Let this process and its children import whichever packages are not really installed."""
    missing = [package for package in PACKAGES if find_spec(package) is None]
    with ThreadPoolExecutor() as pool:
        prefixes = list(pool.map(lambda package: _build(package, cache), missing))
    for prefix in prefixes:
        sys.path.append(str(prefix / "python"))
        for library in prefix.glob("lib/*.so"):
            ctypes.CDLL(library)
        for name, folder in (("PYTHONPATH", "python"), ("LD_LIBRARY_PATH", "lib")):
            paths = filter(None, [os.environ.get(name), str(prefix / folder)])
            os.environ[name] = os.pathsep.join(paths)
