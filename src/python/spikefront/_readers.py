"""What a file's metadata says that SpikeInterface's reader of it does not pass on."""

import json
from pathlib import Path
from typing import Any

from . import _core
from ._provenance import kinds_of


def _binaries_of(reader: Any) -> list[Path]:
    """One for each segment, if the format is one that this package reads too."""
    kinds = kinds_of(reader)
    if "CompressedBinaryIblExtractor" in kinds:
        return [Path(reader._kwargs["cbin_file_path"])]
    if not kinds & {"SpikeGLXRecordingExtractor", "OpenEphysBinaryRecordingExtractor"}:
        return []
    neo = reader.neo_reader
    buffer = neo.header["signal_streams"][reader.stream_index]["buffer_id"]
    return [
        Path(neo.get_analogsignal_buffer_description(reader.block_index, i, buffer)["file_path"])
        for i in range(reader.get_num_segments())
    ]


def metadata_of(reader: Any) -> list[dict[str, Any]]:
    """A recording.json of each segment, with the reader's channels and any "objection"; or none."""
    if "StoredRecording" in kinds_of(reader):
        return [reader.description | {"objection": ""}]
    names = [str(name).rpartition("#")[2] for name in reader.channel_ids]
    descriptions = []
    for binary in _binaries_of(reader):
        try:
            text, objection = _core.examine(binary)
        except (OSError, ValueError):
            return []  # The reader has made sense of it, so that has to do.
        description = json.loads(text)
        by_name = {channel.get("name"): channel for channel in description["channels"]}
        if len(by_name) < len(description["channels"]) or not by_name.keys() >= set(names):
            return []
        channels = [by_name[name] for name in names]
        descriptions.append(description | {"channels": channels, "objection": objection})
    return descriptions
