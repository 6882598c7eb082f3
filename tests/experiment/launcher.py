"""launcher.py RANKS COMMAND...: runs one process, and notes it in the file `launched`.

Launch number N misbehaves if the folder has a file `hang-N`, `linger-N` or `crash-N`.
"""

import os
import signal
import subprocess
import sys
from pathlib import Path


def hang():
    Path("about-to-hang").write_text(str(os.getpid()))
    Path("about-to-hang").rename("hanging")
    signal.pause()


command = sys.argv[2:]
with open("launched", "a") as launched:
    print(*command, file=launched)
number = len(Path("launched").read_text().splitlines())

if Path(f"hang-{number}").exists():
    hang()
if Path(f"linger-{number}").exists():
    subprocess.run(command, check=True)
    hang()
if Path(f"crash-{number}").exists():
    Path(next(word for word in command if word.startswith("--sample=")).partition("=")[2]).touch()
    sys.exit("it crashed")
os.execvp(command[0], command)
