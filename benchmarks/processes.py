"""The time and peak memory of a whole process."""

import os
import subprocess
import sys
import time


def run(command):
    """Seconds and megabytes. An exit code of 1 is a report with findings, which is a finished run too."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1) or "Traceback" in errors:
        sys.exit(errors)
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
