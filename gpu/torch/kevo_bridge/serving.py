"""The process that a worker starts, with the target as its argument.

Standard input is a socket that carries one line of JSON each way for each request. The first line
from here is empty if PyTorch works. A line with "absent" or "error" is the last; one with
"raised" says that the problem's code failed on one call.
"""

import importlib.util
import json
import os
import select
import socket
import sys
import threading
import traceback
from pathlib import Path

from . import Message, Mistake

PROBLEM_FOLDER = Path(__file__).parent.parent / "problem"
MOST_DESCRIPTORS = 253
CACHES = {
    "TORCHINDUCTOR_CACHE_DIR": "torch",
    "TRITON_CACHE_DIR": "triton",
    "FLASHINFER_WORKSPACE_BASE": "flashinfer",
    "DG_JIT_CACHE_DIR": "deep_gemm",
}


def receive(channel: socket.socket) -> tuple[Message, list[int]]:
    line, descriptors = b"", []
    while not line.endswith(b"\n"):
        part, more, _, _ = socket.recv_fds(channel, 1 << 16, MOST_DESCRIPTORS)
        if not part:
            os._exit(0)
        line += part
        descriptors += more
    return json.loads(line), descriptors


def send(channel: socket.socket, message: Message) -> None:
    channel.sendall(json.dumps(message).encode() + b"\n")


def end_with_worker(channel: socket.socket) -> None:
    """A call may compile for minutes, or never return, and holds the GPU's memory meanwhile."""
    hangups = select.poll()
    hangups.register(channel, select.POLLRDHUP)
    hangups.poll()
    os._exit(0)


def configure_compilers(target: str) -> None:
    """Their caches would be under TMPDIR, which ends with the worker, or in a home folder, which a
    service may not write. Each confirmation is a new process, and must not compile or tune anew."""
    if target == "cpu":  # a pool takes longer to start than one kernel takes to compile
        os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    os.environ.setdefault("TRITON_CACHE_AUTOTUNING", "1")
    # That header is kept under TMPDIR whatever the cache, so each process would compile it again.
    os.environ.setdefault("TORCHINDUCTOR_CPP_CACHE_PRECOMPILE_HEADERS", "0")
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for folder in filter(None, (os.environ.get("CACHE_DIRECTORY"), f"{caches}/kevo")):
        try:
            os.makedirs(folder, exist_ok=True)
        except OSError:
            continue
        if os.access(folder, os.W_OK):
            for variable, name in CACHES.items():
                os.environ.setdefault(variable, f"{folder}/{name}")


def leave_nvidias_tools() -> None:
    """Under compute-sanitizer or ncu, CUDA would load the tool here too. The tool serves only the
    worker, so some calls would wait for it for ever."""
    for name in [name for name in os.environ if "INJECTION" in name]:
        del os.environ[name]


def describe(error: BaseException) -> str:
    """The cause, and the innermost place in the problem's own files."""
    if isinstance(error, Mistake):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).is_relative_to(PROBLEM_FOLDER)]
    place = f"{Path(own[-1].filename).name}:{own[-1].lineno}: " if own else ""
    cause = " ".join(str(error).strip().split("\n")[:3])[:600]
    return f"{place}{type(error).__name__}: {cause}"


def absence(target: str) -> str:
    """Empty if a PyTorch for the target is installed, whether or not it works."""
    if not importlib.util.find_spec("torch"):
        return "has none"
    if target == "cuda" and not importlib.import_module("torch").version.cuda:
        return "has one that was built without CUDA"
    return ""


def serve() -> None:
    channel = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=end_with_worker, args=(channel,), daemon=True).start()
    try:
        leave_nvidias_tools()
        configure_compilers(sys.argv[1])
        if reason := absence(sys.argv[1]):
            return send(channel, {"absent": reason})
        from .session import Session  # loads PyTorch, which reads the environment

        session = Session(sys.argv[1])
        sys.path.insert(0, str(PROBLEM_FOLDER))
        if sys.argv[2] == "compile":
            importlib.import_module("torch._inductor.compile_fx")
        send(channel, {})
        while True:
            request, descriptors = receive(channel)
            try:
                answer = session.answer(request, descriptors)
            except Exception as error:
                if not session.recovers_from(error, request):
                    raise
                answer = {"raised": describe(error)}
            send(channel, answer)
    except (Exception, SystemExit) as error:  # the user's code may raise anything
        send(channel, {"error": describe(error)})
