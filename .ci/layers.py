"""Fails if a file in src includes a private header from a layer that it may not use."""

import re
import sys
from pathlib import Path

# Each layer, and those that it may include. Permissions are transitive.
LAYERS: dict[str, list[str]] = {
    "support": [],
    "tuning": ["support"],
    "cpu": ["support"],
    "cuda": ["tuning"],
    "probe": ["support"],
    "ops": ["probe"],
    "motion": ["probe"],
    "stream": ["support"],
    "estimate": ["stream", "probe"],
    "cluster": ["support"],
    "io": ["probe"],
    "run/base": ["io"],
    "run/source": ["run/base"],
    "run/plan": ["run/source", "estimate"],
    "run/quality": ["run/plan"],
    "run/result": ["run/quality"],
    "run/engine": ["run/result"],
    "run/report": ["run/result"],
    "run/simulate": ["run/result"],
    "run/commands": ["run/engine", "run/report", "run/simulate"],
    "cli": ["run/base"],
    "python": ["run/base"],
}


def layer_of(path: str) -> str:
    return next((layer for layer in LAYERS if path.startswith(layer + "/")), "no layer")


def reach(layer: str) -> set[str]:
    return {layer}.union(*map(reach, LAYERS[layer])) if layer in LAYERS else set()


faults = [
    f"{file} may not include {header}"
    for file in sorted([*Path("src").rglob("*.[ch]*"), *Path("include").rglob("*.hpp")])
    for header in re.findall(r'#include ["<]([\w/.-]+)', file.read_text(errors="replace"))
    if Path("src", header).is_file()
    and layer_of(header) not in reach(layer_of(file.as_posix().removeprefix("src/")))
]
sys.exit("\n".join(faults) or None)
