"""The commands that pip installs. Each becomes the program of its name in this package's bin/."""

import os
import signal
import sys
from importlib.util import find_spec

# os.path, as importing pathlib would slow every command down.
PROGRAMS = os.path.join(os.path.dirname(__file__), "bin")


def environment() -> "dict[str, str]":
    """kevo runs the python3 on PATH. If this Python has PyTorch, it goes first."""
    variables = dict(os.environ)
    if find_spec("torch"):
        folders = [os.path.dirname(sys.executable), *os.get_exec_path()]
        variables["PATH"] = os.pathsep.join(folders)
    return variables


def become(program: str) -> None:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    path = os.path.join(PROGRAMS, program)
    os.execve(path, [path, *sys.argv[1:]], environment())


def kevo() -> None:
    become("kevo")


def kevod() -> None:
    become("kevod")
