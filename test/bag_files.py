"""Bags in each recorder's format, from a list of (topic, received, message)."""

import sqlite3
from contextlib import closing

import numpy as np
import yaml
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from weld_core.messages import typestore

HUMBLE_TABLES = """
CREATE TABLE schema(schema_version INTEGER PRIMARY KEY, ros_distro TEXT NOT NULL);
INSERT INTO schema VALUES (3, 'humble');
CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT NOT NULL, type TEXT NOT NULL,
  serialization_format TEXT NOT NULL, offered_qos_profiles TEXT NOT NULL);
CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER NOT NULL,
  timestamp INTEGER NOT NULL, data BLOB NOT NULL);
CREATE INDEX timestamp_idx ON messages (timestamp ASC);
"""


def _rows(entries):
    for topic, received, message in sorted(entries, key=lambda entry: entry[1]):
        kind = message.__msgtype__
        yield topic, kind, round(received * 1e9), typestore().serialize_cdr(message, kind)


def jazzy(folder, entries, storage="MCAP", compression=None):
    """Metadata version 9, with embedded definitions."""
    writer, connections = Writer(folder, version=9, storage_plugin=StoragePlugin[storage]), {}
    if compression:
        writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    with writer:
        for topic, kind, time, data in _rows(entries):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=typestore())
            writer.write(connections[topic], time, data)
    return folder


def humble(folder, entries, files=1):
    """Metadata version 5 over sqlite3, with no definitions. Its QoS is in the metadata alone."""
    folder.mkdir()
    rows, names = list(_rows(entries)), [f"bag_{number}.db3" for number in range(files)]
    kinds = {topic: kind for topic, kind, *_ in rows}
    for name, share in zip(names, np.array_split(range(len(rows)), files), strict=True):
        with closing(sqlite3.connect(folder / name)) as base, base:
            base.executescript(HUMBLE_TABLES)
            base.executemany("INSERT INTO topics VALUES (NULL, ?, ?, 'cdr', '')", kinds.items())
            numbered = ((1 + [*kinds].index(rows[i][0]), *rows[i][2:]) for i in share)
            base.executemany("INSERT INTO messages VALUES (NULL, ?, ?, ?)", numbered)
    never = {"sec": 9223372036, "nsec": 854775807}
    qos = {"history": 3, "depth": 0, "reliability": 1, "durability": 2, "liveliness": 1}
    qos |= {name: dict(never) for name in ("deadline", "lifespan", "liveliness_lease_duration")}
    qos = yaml.dump([qos | {"avoid_ros_namespace_conventions": False}])
    common = {"serialization_format": "cdr", "offered_qos_profiles": qos}
    information = {
        "version": 5,
        "storage_identifier": "sqlite3",
        "relative_file_paths": names,
        "starting_time": {"nanoseconds_since_epoch": rows[0][2]},
        "duration": {"nanoseconds": rows[-1][2] - rows[0][2]},
        "message_count": len(rows),
        "topics_with_message_count": [
            {
                "topic_metadata": {"name": topic, "type": kind, **common},
                "message_count": sum(row[0] == topic for row in rows),
            }
            for topic, kind in kinds.items()
        ],
        "compression_format": "",
        "compression_mode": "",
    }
    (folder / "metadata.yaml").write_text(yaml.dump({"rosbag2_bagfile_information": information}))
    return folder
