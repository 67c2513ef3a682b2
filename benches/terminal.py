"""The real binary in a pseudo-terminal, for the screen's benchmark and its screenshots. Needs `pip install pyte`."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import pyte

# pyte has no faint text, so the attribute for blinking, which lazaret never uses, stands for it.
pyte.graphics.TEXT[2] = "+blink"
NOT_BOLD_OR_FAINT = re.compile(rb"(\x1b\[22)(?=[;0-9]*m)")

ENTER, ESCAPE, TAB, UP, DOWN, RIGHT = "\r", "\x1b", "\t", "\x1b[A", "\x1b[B", "\x1b[C"
FRAME_END = b"\x1b[?2026l"
# Output is gathered for up to this many seconds before any of it is parsed.
GATHERING = 0.03


class Terminal:
    def __init__(self, command: Sequence[str | Path], size: tuple[int, int], folder: Path) -> None:
        self.screen = pyte.Screen(*size)
        self.stream = pyte.ByteStream(self.screen)
        self.received = 0
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        environment = {"PATH": os.environ["PATH"], "TERM": "xterm-256color", "LANG": "C.UTF-8", "USER": "steward"}
        self.frames: deque[tuple[float, bytes]] = deque()
        self.asked = self.answered = time.perf_counter()
        self.process = subprocess.Popen(
            command, stdin=slave, stdout=slave, stderr=slave, cwd=folder, env=environment, start_new_session=True
        )
        self.line = os.fdopen(self.master, "rb", buffering=0)
        os.close(slave)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()
        self.line.close()

    def text(self) -> str:
        lines = (self.screen.buffer[y] for y in range(self.screen.lines))
        return "\n".join("".join(line[x].data for x in range(self.screen.columns)) for line in lines)

    def send(self, keys: str) -> None:
        self.asked = time.perf_counter()
        os.write(self.master, keys.encode())

    def read(self, patience: float) -> bool:
        """Shows the next frame. Frames are timed as they come and parsed later, since pyte is slower than lazaret."""
        frame, until = b"", time.perf_counter() + patience
        is_gathering = not self.frames
        while is_gathering and (left := until - time.perf_counter()) > 0:
            if select.select([self.master], [], [], left)[0]:
                *whole, frame = (frame + self.line.read(1 << 16)).split(FRAME_END)
                now = time.perf_counter()
                until = now + GATHERING if frame or not self.frames else until
                self.frames.extend((now, each + FRAME_END) for each in whole)
        if frame:
            self.frames.append((time.perf_counter(), frame))
        if not self.frames:
            return False
        self.answered, frame = self.frames.popleft()
        self.received += len(frame)
        self.stream.feed(NOT_BOLD_OR_FAINT.sub(rb"\1;25", frame))
        return True

    def wait_for(self, wanted: str, patience: float = 120) -> float:
        """Returns the seconds from the last key, or the start, to the frame that showed `wanted`."""
        while wanted not in self.text():
            if not self.read(patience):
                sys.exit(f"The screen never showed {wanted!r}:\n{self.text()}")
        return self.answered - self.asked

    def rest(self, quiet: float = 0.15) -> None:
        while self.read(quiet):
            pass

    def press(self, keys: str, wanted: str = "") -> None:
        self.send(keys)
        self.wait_for(wanted)
        self.rest()

    def hang_up(self) -> float:
        """Returns the seconds until the process has gone."""
        start = time.perf_counter()
        self.line.close()
        self.process.wait()
        return time.perf_counter() - start

    def peak_mb(self) -> float:
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) * 1024 / 1e6

    def cpu_seconds(self) -> float:
        tasks = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9
