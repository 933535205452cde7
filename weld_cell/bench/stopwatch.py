"""Run a command, and print its exit status, CPU seconds, wall seconds and peak KiB.

This is a process of its own because Linux counts a parent's memory toward its child's peak.
"""

import os
import sys
import time

if __name__ == "__main__":
    start, quiet = time.perf_counter(), (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)
    child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[quiet])
    _, status, used = os.wait4(child, 0)
    cpu, wall = used.ru_utime + used.ru_stime, time.perf_counter() - start
    print(os.waitstatus_to_exitcode(status), cpu, wall, used.ru_maxrss)
