"""Uses `kevo mcp` as an agent would, through the official SDK.

usage: sdk_client.py KEVO FOLDER, where FOLDER holds the problem `twice`
"""

import os
import sys
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters
from mcp_types import Implementation

KEVO, FOLDER = sys.argv[1], Path(sys.argv[2])
PROJECT = FOLDER / "project"
KERNEL = "void run(Args a) {\n  for (int i = 0; i < N; ++i) a.y[i] = 2 * a.x[i];\n}\n"


def connect(mode, *problems):
    server = StdioServerParameters(
        command=KEVO, args=["mcp", *problems], env=dict(os.environ), cwd=PROJECT
    )
    return Client(server, mode=mode, client_info=Implementation(name="a-client", version="1"))


async def expect(client, tool, arguments, words, is_error=False, **options):
    result = await client.call_tool(tool, arguments, **options)
    text = result.content[0].text
    assert result.is_error == is_error, (tool, arguments, text)
    assert words in text, (tool, arguments, text)
    assert not is_error or len(text) < 500, text
    return text


async def optimise(client):
    assert client.protocol_version == "2026-07-28"
    assert client.instructions.startswith("kevo judges kernels")
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    for name in [
        "problem",
        "kernels",
        "evaluate",
        "compile",
        "tune",
        "submit",
        "standing",
        "export",
    ]:
        assert name in tools
        assert f"`{name}`" in client.instructions
    assert "problem" not in tools["submit"].input_schema["properties"]
    assert "file" in tools["submit"].input_schema["properties"]
    assert tools["problem"].annotations.read_only_hint

    async with anyio.create_task_group() as calls:  # both wait for the problem to be added
        calls.start_soon(expect, client, "problem", {}, "Doubles a vector.")
        calls.start_soon(expect, client, "compile", {"source": "void run(Args a) { oh; }"}, "oh")

    notes = []

    async def note(progress, total, message):
        notes.append(progress)

    (PROJECT / "fast.cpp").write_bytes(b"\xef\xbb\xbf" + KERNEL.replace("\n", "\r\n").encode())
    submission = {"file": "fast.cpp", "idea": "Multiply once."}
    await expect(client, "submit", submission, "champion", progress_callback=note)
    assert notes
    assert notes == sorted(set(notes))
    await expect(client, "export", {"folder": "out"}, "Exported twice to out")


async def stay_in_bounds(client):
    (FOLDER / "other.cpp").write_text(KERNEL)
    (PROJECT / "notes.txt").write_text(KERNEL)
    (PROJECT / "link").symlink_to(FOLDER)
    (PROJECT / "mine").mkdir()
    (PROJECT / "mine/CMakeLists.txt").write_text("mine")
    for tool, arguments, words in [
        ("evaluate", {"file": "../other.cpp"}, "is outside"),
        ("evaluate", {"file": "link/other.cpp"}, "is outside"),
        ("evaluate", {"file": "notes.txt"}, "not a .cu or .cpp"),
        ("evaluate", {"file": "missing.cpp"}, "there is no file"),
        ("evaluate", {"file": "fast.cpp", "source": KERNEL}, "not both"),
        ("evaluate", {"source": "x" * 600_000}, "Write less"),
        ("export", {"folder": str(FOLDER / "escaped")}, "is outside"),
        ("export", {"folder": "new/../link/escaped"}, "is outside"),
        ("export", {"folder": "mine"}, "was not written by kevo"),
        ("export", {"folder": "out", "problem": "softmax"}, "cannot be 'softmax'"),
        ("export", {"foldr": "out"}, "did you mean 'folder'?"),
    ]:
        await expect(client, tool, arguments, words, is_error=True)
    assert not (FOLDER / "escaped").exists()
    assert (PROJECT / "mine/CMakeLists.txt").read_text() == "mine"


async def look_with_handshake(client):
    assert client.protocol_version == "2025-11-25"
    await expect(client, "problems", {}, "twice")
    await expect(client, "export", {"problem": "twice", "folder": "out"}, "Exported twice")


async def main():
    PROJECT.mkdir()
    async with connect("auto", str(FOLDER / "twice")) as client:
        await optimise(client)
        await stay_in_bounds(client)
        async with connect("legacy") as second:
            await look_with_handshake(second)


anyio.run(main)
