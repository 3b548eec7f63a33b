#!/usr/bin/env python3
"""The `spikefront` command: the program inside the package, without the time of an import."""

import os
import signal
import sys
from importlib.util import find_spec

package = find_spec("spikefront")
if package is None or package.origin is None:
    sys.exit(f"error: {sys.executable} does not find the package spikefront")
# Python ignores these, and the program would inherit that.
for number in signal.SIGPIPE, signal.SIGXFSZ:
    signal.signal(number, signal.SIG_DFL)
os.execv(os.path.join(os.path.dirname(package.origin), "bin", "spikefront"), sys.argv)
