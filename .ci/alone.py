"""Checks by itself each file that the given builds compile as part of a unity file.

In a unity file, a source can lean on what its neighbours include. The libraries are passed over,
because the check `fetch` compiles them file by file, as their users do.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

LIBRARY = re.compile(r"/spikefront(_io|_run)?\.dir/")

commands = [
    [*shlex.split(entry["command"].partition(" -o ")[0]), "-fsyntax-only", source]
    for build in sys.argv[1:]
    for entry in json.loads(Path(build, "compile_commands.json").read_text())
    if "/Unity/" in entry["file"] and not LIBRARY.search(entry["file"])
    for source in re.findall(r'#include "(.*)"', Path(entry["file"]).read_text())
]
with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
    statuses = list(pool.map(subprocess.call, commands))
sys.exit(any(statuses) if commands else "there is no unity file")
