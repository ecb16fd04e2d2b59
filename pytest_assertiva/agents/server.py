"""The commands as MCP tools. None approves, provisions, replays a CI step or grants consent.

Each call is a process of its own, so a tool does exactly what its command does.
"""

import subprocess
from pathlib import Path

import anyio
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from pytest_assertiva import __version__
from pytest_assertiva.agents import OWN_COMMAND, tethered
from pytest_assertiva.errors import ExitStatus

_INSTRUCTIONS = (
    "Call context with blind=true, write the test from the specification, then call verify and report its verdict "
    "as it is. Never weaken a test. Approval and consent are the owner's."
)
_MEANINGS: dict[int, str] = {
    ExitStatus.DONE: "no gate failed",
    ExitStatus.GATE_FAILED: "a gate failed",
    ExitStatus.PROJECT_CHANGED: "a project file changed during the run",
    ExitStatus.UNANSWERED: "could not answer, which is not a pass",
}


def make_server(root: Path) -> MCPServer:
    server = MCPServer("assertiva", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    reads = server.tool(annotations=ToolAnnotations(read_only_hint=True), structured_output=False)
    runs = server.tool(annotations=ToolAnnotations(read_only_hint=False), structured_output=False)

    def inside(path: str) -> str:
        if "\0" in path or not (root / path).resolve().is_relative_to(root):
            raise ToolError(f"{path!r} is outside the project. Name a path inside {root}.")
        return path

    async def call(command: str, subject: str | None = None, **options: str | int | None) -> str:
        # `--name=value` and `--` keep a value from being read as an option.
        words = [
            f"--{k.replace('_', '-')}" + ("" if v is True else f"={v}")
            for k, v in options.items()
            if v is not None and v is not False
        ]
        words += [] if subject is None else ["--", subject]
        if any("\0" in word for word in words):
            raise ToolError("An argument holds a NUL character. Remove it.")
        done = await anyio.run_process(
            [*OWN_COMMAND, command, *words], cwd=root, env=tethered(), stdin=subprocess.DEVNULL, check=False
        )
        output = done.stdout.decode(errors="replace").strip()
        if done.returncode not in _MEANINGS or not output:
            raise ToolError(done.stderr.decode(errors="replace").strip() or f"{command} ended with {done.returncode}.")
        return (
            output if options.get("json") else f"{output}\nExit status {done.returncode}: {_MEANINGS[done.returncode]}."
        )

    @reads
    async def context(target: str, blind: bool = False, spec: str | None = None, max_chars: int | None = None) -> str:
        """What to know before testing path::function, as JSON. Start with blind=true, which withholds the body."""
        return await call("context", target, blind=blind, spec=spec and inside(spec), max_chars=max_chars, json=True)

    @reads
    async def impact(target: str) -> str:
        """Blast radius, callers, tests and reviewers of path::function, as JSON. For a sentence, the files to read."""
        return await call("impact", target, json=True)

    @reads
    async def lessons() -> str:
        """The kinds of mutant that this project's tests keep missing, as JSON."""
        return await call("lessons", json=True)

    @runs
    async def verify(base: str | None = None, mutate: bool = False, strict: bool = False) -> str:
        """Are this change's tests evidence for it? Runs old and new tests on old and new code, in copies."""
        return await call("verify", base=base, mutate=mutate, strict=strict)

    @runs
    async def audit(execute: bool = False, mutate: str | None = None, prove: bool = False) -> str:
        """Finds tests that cannot fail. execute runs them in a copy; mutate names a file or function to break."""
        return await call("audit", execute=execute, mutate=mutate, prove=prove)

    @runs
    async def diagnose(test: str | None = None) -> str:
        """Groups the failing tests by cause, and gives the smallest reproducer of each."""
        return await call("diagnose", test)

    @runs
    async def improve(mutate: str | None = None, draft: bool = False) -> str:
        """First gives a workspace for better tests, then qualifies them. Only the owner can apply them."""
        return await call("improve", mutate=mutate, draft=draft)

    @runs
    async def page(folder: str, entry: str | None = None) -> str:
        """Uses every control of a web page in a folder of the project, and reports contradictions."""
        return await call("page", str(root / inside(folder)), entry=entry)

    return server
