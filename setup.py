"""Packaging, for pip and for colcon."""

from glob import glob

from setuptools import find_packages, setup

setup(
    name="weld_stack",
    version="0.1.0",
    description="A ROS 2 perception stack for robotic welding",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=["weld_*"]),
    package_data={"": ["py.typed", "data/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/weld_stack"]),
        ("share/weld_stack", ["package.xml"]),
        ("share/weld_stack/config", glob("config/*")),
    ],
    install_requires=[
        "embreex>=2.17",
        "jinja2>=3.1",
        "matplotlib>=3.6",
        "msgpack>=1.0",
        "numba>=0.60",
        "numpy>=1.26",
        "onnxruntime>=1.20",
        "ompl>=2.0.1,<3",
        "opencv-python-headless>=4.10",
        "pydantic>=2.7",
        "python-fcl>=0.7.0.8",
        "pyyaml>=6",
        "rich>=13",
        "rosbags>=0.11",
        "scikit-image>=0.24",
        "scipy>=1.13",
        "xacro>=2.0",
    ],
    extras_require={
        "train": ["torch==2.13.0", "onnx>=1.17", "onnxscript>=0.5"],
        "realsense": ["pyrealsense2>=2.59"],
        "test": ["pytest>=8", "pyrealsense2>=2.59"],
        "lint": ["import-linter>=2", "mypy>=1.14", "ruff>=0.14", "types-PyYAML"],
    },
    entry_points={"console_scripts": ["weld = weld_cell.cli.main:main"]},
)
