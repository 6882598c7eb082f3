"""hidden_openmp.py LIBRARY: GNU OpenMP, loaded privately as by PyTorch, pins the thread before poolfft."""

import ctypes
import os
import subprocess
import sys

if len(sys.argv) == 2:
    if len(os.sched_getaffinity(0)) < 2:
        sys.exit(77)
    counts = [subprocess.check_output([sys.executable, *sys.argv, bind]) for bind in ["false", "true"]]
    sys.exit(None if counts[0] == counts[1] else f"workers without and with OMP_PROC_BIND: {counts}")

os.environ["OMP_PROC_BIND"] = sys.argv[2]
ctypes.CDLL("libgomp.so.1", os.RTLD_LOCAL)
assert (len(os.sched_getaffinity(0)) == 1) == (sys.argv[2] == "true")
poolfft = ctypes.CDLL(sys.argv[1])
runtime = ctypes.c_void_p()
assert poolfft.poolfft_runtime_create_alone(ctypes.byref(runtime), None) == 0
print(poolfft.poolfft_runtime_workers(runtime))
