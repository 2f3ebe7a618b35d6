"""Starts the runs of a batch: each by itself, or all from one process (libcommon/cli/run_server.hpp)."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

ANY_PYTHON = re.compile(rb"#!\s*/usr/bin/env\s+python3?\s*")


def output_of(*command: str) -> subprocess.CompletedProcess[str] | None:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return None


def is_own_tool(tool: str) -> bool:
    """Whether it is built on the library. Another might do anything with an option that it lacks."""
    with suppress(OSError), Path(shutil.which(tool) or tool).open("rb") as file:
        start = file.read(1 << 20)
        return start.startswith(b"\x7fELF") and b"libcoldfield.so" in start
    return False


def is_script(tool: str) -> bool:
    """Any executable that is named by its path."""
    return "/" in tool


def interpreter_for(tool: str) -> list[str]:
    """The study's Python, for a script that takes any: the first on PATH may have no h5py."""
    if is_script(tool):
        with suppress(OSError), Path(tool).open("rb") as file:
            if ANY_PYTHON.fullmatch(file.readline(100)):
                return [sys.executable]
    return []


class Starter:
    def __init__(self) -> None:
        self.stopping = False
        self.running: int | None = None
        self.server: subprocess.Popen[bytes] | None = None

    def stop(self) -> None:
        """Asks the current run, and any that starts later, to save itself and end."""
        self.stopping = True
        if self.running:
            with suppress(ProcessLookupError):
                os.kill(self.running, signal.SIGTERM)

    def watch(self, process: int) -> None:
        self.running = process
        if self.stopping:
            self.stop()

    def serve(self, tool: str) -> None:
        if not is_own_tool(tool):
            return
        with suppress(OSError):
            pipe = subprocess.PIPE
            self.server = subprocess.Popen(
                [tool, "--serve-runs"], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
            )
            if self.answer() != b"ready\n":
                self.close()

    def answer(self) -> bytes:
        assert self.server and self.server.stdout
        return self.server.stdout.readline()

    def close(self) -> None:
        if self.server:
            with suppress(OSError):
                self.server.communicate()
            self.server = None

    def call_served(self, command: list[str], log: Path) -> int:
        assert self.server and self.server.stdin
        try:
            texts = [str(len(command) - 1), str(log), *command[1:]]
            self.server.stdin.write(b"".join(os.fsencode(text) + b"\0" for text in texts))
            self.server.stdin.flush()
            self.watch(int(self.answer()))
            return int(self.answer())
        except (OSError, ValueError):
            # The server was killed. Its run goes too, and the next ones start by themselves.
            if self.running:
                with suppress(ProcessLookupError):
                    os.kill(self.running, signal.SIGKILL)
            self.close()
            return -signal.SIGKILL

    def call_alone(self, command: list[str], log: Path, echo: bool) -> int:
        words = [*interpreter_for(command[0]), *command]
        with log.open("ab", buffering=0) as file:
            output = subprocess.PIPE if echo else file
            try:
                child = subprocess.Popen(
                    words, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT
                )
            except OSError as error:
                file.write(f"cannot start {command[0]}: {error.strerror}\n".encode())
                return 1
            with child:
                self.watch(child.pid)
                while child.stdout and (text := os.read(child.stdout.fileno(), 65536)):
                    file.write(text)
                    # The run matters more than a terminal that has gone.
                    with suppress(OSError):
                        os.write(sys.stdout.fileno(), text)
        return child.returncode

    def call(self, command: list[str], log: Path, echo: bool) -> int:
        """Adds the run's output to the log, and returns its status, or minus the signal that ended it."""
        try:
            return self.call_served(command, log) if self.server else self.call_alone(command, log, echo)
        finally:
            self.running = None
