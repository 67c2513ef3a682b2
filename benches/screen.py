#!/usr/bin/env python3
"""Drive the screen in a pseudo-terminal with a million open entries, and time it from key to frame.

Needs Linux, ../shared/bench and `pip install pyte`.
"""

import argparse
import csv
import re
import sqlite3
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from harness import ORDERS_EXPECTATIONS, binary, lazaret, orders, print_table, workspace
from terminal import ENTER, ESCAPE, TAB, Terminal

SIZE = (140, 40)
PILE = 30_000
Row = tuple[str, str, str]


def milliseconds(samples: list[float]) -> str:
    return f"{statistics.median(samples) * 1e3:.1f} ms, at worst {max(samples) * 1e3:.1f}"


def bare_group_by(drop: Path, folder: Path) -> float:
    """The same rows in one plain table, counted by a column of few values, with a warm cache."""
    with closing(sqlite3.connect(folder / "bare.db")) as database, drop.open(newline="") as file:
        rows = csv.reader(file)
        header = next(rows)
        database.execute(f"CREATE TABLE bare ({', '.join(header)})")
        database.executemany(f"INSERT INTO bare VALUES ({', '.join('?' * len(header))})", rows)
        database.commit()
        times = []
        for _ in range(3):
            start = time.perf_counter()
            database.execute("SELECT status, count(*) FROM bare GROUP BY status").fetchall()
            times.append(time.perf_counter() - start)
    return min(times)


def timed(terminal: Terminal, keys: str, wanted: str) -> float:
    if wanted in terminal.text():
        sys.exit(f"{wanted!r} was on the screen before {keys!r}:\n{terminal.text()}")
    terminal.send(keys)
    seconds = terminal.wait_for(wanted)
    terminal.rest(0.01)
    return seconds


def until_still(terminal: Terminal, keys: str) -> float:
    """The time to the last frame that a key causes, so rows and detail that come later count too."""
    terminal.send(keys)
    terminal.read(10)
    terminal.rest(0.1)
    return terminal.answered - terminal.asked


def moving(terminal: Terminal) -> Iterator[Row]:
    opening = [until_still(terminal, key) for key in "j" * 12 + "g"]
    yield "Move to another rule or cause, with its rows", milliseconds(opening), "16 ms"
    yield "Open a rule", milliseconds([until_still(terminal, key) for key in [ENTER, "h"] * 5 + [ENTER]]), "16 ms"
    yield "Move one row", milliseconds([timed(terminal, "j", f" {row} of ") for row in range(2, 300)]), "16 ms"
    yield "G and g", milliseconds([until_still(terminal, key) for key in "Gg" * 10]), "16 ms"


def writing(folder: Path) -> Iterator[Row]:
    """Down and up through all entries, whose rows break different rules."""
    for theme in ["default", "dark", "light", "mono"]:
        sizes = []
        with Terminal([binary(), "--theme", theme], SIZE, folder) as terminal:
            terminal.press("", "fix: ")
            terminal.press("G" + ENTER)
            for key, row in [*(("j", row) for row in range(2, 300)), *(("k", row) for row in range(298, 200, -1))]:
                before = terminal.received
                timed(terminal, key, f" {row} of ")
                sizes.append(terminal.received - before)
        yield f"Bytes for one row, {theme} theme", f"{statistics.median(sizes):,.0f}, at worst {max(sizes):,}", "1,500"


def filtering(terminal: Terminal) -> Iterator[Row]:
    terminal.press("/" + TAB, "all entries")
    found = timed(terminal, "\x1b[200~qty = 37 and country = 'KR'\x1b[201~", " found")
    while re.search(r" 0 found", terminal.text()):
        terminal.read(10)
        found = terminal.answered - terminal.asked
    yield "A filter's first matches", f"{found * 1e3:.1f} ms", "at once"
    terminal.send("\x15no such words")
    terminal.wait_for(" 0 found, searching")
    yield "Cancel a filter that finds nothing", f"{timed(terminal, ESCAPE, ' of 1,000,000') * 1e3:.1f} ms", "at once"


def go_to_cause(terminal: Terminal, status: str) -> None:
    terminal.press("hg")
    while not re.search(r"^│▌.*status_enum", terminal.text(), re.MULTILINE):
        terminal.press("j")
    terminal.press("l" if re.search(r"^│▌▸", terminal.text(), re.MULTILINE) else "")
    while not re.search(f'^│▌.*"{status}"', terminal.text(), re.MULTILINE):
        terminal.press("j")


def fixing(terminal: Terminal, drop: Path) -> Iterator[Row]:
    """The oldest 30,000 misspelt statuses, chosen by a filter."""
    with drop.open(newline="") as file:
        keys = [row["order_id"] for row in csv.DictReader(file) if row["status"] == "CANCELED"]
    go_to_cause(terminal, "CANCELED")
    terminal.press(f"/\x1b[200~order_id <= '{keys[PILE - 1]}'\x1b[201~{ENTER}")
    yield f"Preview a fix of {PILE:,}", f"{timed(terminal, 'f', f'{PILE:,} inserted'):.2f} s", ""
    terminal.send(ENTER)
    terminal.wait_for("% ")
    yield f"Fix and requeue {PILE:,}, with progress", f"{terminal.wait_for(f'{PILE:,} requeued'):.2f} s", "about 1 s"
    yield "Undo that", f"{timed(terminal, 'u', 'put back'):.2f} s", ""


def watching(terminal: Terminal, folder: Path) -> Iterator[Row]:
    drop = folder / "late.csv"
    drop.write_text(orders(drop, 1, "--bad", 1).read_text().replace("ORD-", "LATE-"))
    terminal.send("")
    load(drop, folder)
    yield "Another process's run appears", f"{terminal.wait_for('1,000,001 open'):.2f} s", "2 s"


def load(drop: Path, folder: Path) -> None:
    lazaret("--db", folder / "lazaret.db", "--batch", "-e", ORDERS_EXPECTATIONS, "--force", drop)


def run(drop: Path, folder: Path) -> Iterator[Row]:
    load(drop, folder)
    bare = bare_group_by(drop, folder)
    starts = []
    for _ in range(9):
        with Terminal([binary()], SIZE, folder) as terminal:
            starts.append(terminal.wait_for("History"))
    yield "First frame, with rules, rows and detail", milliseconds(starts), ""
    yield f"A bare GROUP BY takes {bare:.2f} s", f"{bare / statistics.median(starts):.0f} times as long", "10 times"
    yield from writing(folder)
    with Terminal([binary()], SIZE, folder) as terminal:
        terminal.press("", "History")
        before, cpu = terminal.received, terminal.cpu_seconds()
        terminal.rest(5)
        idle = f"{terminal.received - before} bytes, {(terminal.cpu_seconds() - cpu) * 1e3:.1f} ms of CPU"
        yield "Idle for 5 s", idle, "0 bytes"
        yield from moving(terminal)
        yield from filtering(terminal)
        yield from fixing(terminal, drop)
        yield from watching(terminal, folder)
        yield "Peak memory", f"{terminal.peak_mb():.0f} MB", "100 MB"
        yield "Exit after a hang-up", f"{terminal.hang_up() * 1e3:.1f} ms", "at once"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drop", type=Path, help="the output of `orders.py 1000000 --bad 1`, if it is at hand")
    arguments = parser.parse_args()
    with workspace() as folder:
        drop = arguments.drop or orders(folder / "bad.csv", 1_000_000, "--bad", 1)
        print_table(["With 1,000,000 open entries", "Measured", "Aim"], list(run(drop, folder)))


if __name__ == "__main__":
    main()
