"""Builds the benchmarks for each route, runs them and prints tables."""

import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

BENCH = Path(__file__).resolve().parent
BUILD = BENCH.parent / "build"
WORK = BUILD / "bench"
MPIMUX = str(BUILD / "bin/mpimux")
Figures = dict[str, float]


@dataclass
class Route:
    """A way to build and start a program on Debian's MPICH or Open MPI."""

    name: str
    back_end: str
    compiler: str  # "{}" stands for mpicc or mpifort
    prefix: list[str] = field(default_factory=list)

    def build(self, sources: Sequence[str], flags: Sequence[str] = ()) -> str:
        compiler = self.compiler.format("mpifort" if sources[0].endswith(".F90") else "mpicc")
        program = WORK / re.sub(r"\W+", "_", " ".join([compiler, *sources, *flags]))
        run([*compiler.split(), "-O2", "-w", *flags, *(str(BENCH / source) for source in sources), "-o", str(program)])
        return str(program)

    def on_two_ranks(self, *command: str) -> list[str]:
        return [f"mpiexec.{self.back_end}", "-bind-to", "core", "-n", "2", *self.prefix, *command]


def native(back_end: str) -> Route:
    return Route("native", back_end, "{}." + back_end)


def through_mpimux(name: str, back_end: str, built_with: str = "", wrappers: Sequence[str] = ()) -> Route:
    compiler = "{}." + built_with if built_with else str(BUILD / "bin/{}")
    return Route(name, back_end, compiler, [MPIMUX, "run", "-b", back_end, *(f"-w{each}" for each in wrappers), "--"])


def other_than(back_end: str) -> str:
    return "openmpi" if back_end == "mpich" else "mpich"


def prepare() -> None:
    WORK.mkdir(exist_ok=True)
    os.chdir(WORK)
    for line in (BENCH.parent / "tests/local.env").read_text().splitlines():
        if re.match(r"\w+=", line):
            os.environ.setdefault(*line.split("=", 1))


def run(command: Sequence[str]) -> str:
    with tempfile.TemporaryDirectory(dir=WORK) as output:
        done = subprocess.run(command, capture_output=True, text=True, timeout=900, stdin=subprocess.DEVNULL,
                              env={"MPIMUX_OUTPUT": output, "EZTRACE_TRACE_DIR": output, **os.environ})
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def printed(command: Sequence[str]) -> Figures:
    return {name: float(value) for name, value in re.findall(r"^(\S+) ([\d.]+)$", run(command), re.M)}


def elapsed(command: Sequence[str]) -> Figures:
    start = time.perf_counter()
    run(command)
    return {"ms": 1000 * (time.perf_counter() - start)}


def instructions(route: Route, program: str, without: Sequence[str] = (), arguments: Sequence[str] = ()) -> Figures:
    """For each pattern, leaving out the functions that `without` names."""
    counts: Figures = {}
    with tempfile.TemporaryDirectory() as dumps:
        run([*route.prefix, "valgrind", "--tool=callgrind", *(f"--toggle-collect={name}" for name in without),
             "--collect-atstart=no", f"--callgrind-out-file={dumps}/d", program, *arguments])
        for dump in sorted(Path(dumps).glob("d.*"), key=lambda path: int(path.suffix[1:])):
            for rounds, name, total in re.findall(r"Request: (\d+) (\S+).*^totals: (\d+)", dump.read_text(), re.S | re.M):
                counts[name] = int(total) / int(rounds)
    return counts


def interleaved(takes: dict[str, Callable[[], Figures]], rounds: int) -> dict[str, dict[str, str]]:
    """Medians, each with half the distance between its quartiles, and the median change from the first column.

    The change is taken within each round, since a machine's speed drifts between rounds.
    """
    samples: dict[str, list[Figures]] = {name: [] for name in takes}
    for _ in range(rounds):
        for name, take in takes.items():
            samples[name].append(take())
    first = next(iter(samples.values()))
    columns: dict[str, dict[str, str]] = {name: {} for name in takes}
    for name, runs in samples.items():
        for row in runs[0]:
            low, middle, high = statistics.quantiles([each[row] for each in runs], n=4)
            change = statistics.median(each[row] / base[row] for each, base in zip(runs, first)) - 1
            columns[name][row] = f"{middle:.4g} ±{(high - low) / 2:.2g}" + ("" if runs is first else f" ({change:+.1%})")
    return columns


def added(figures: Figures, base: Figures) -> dict[str, str]:
    return {name: f"{round(value - base[name])}" for name, value in figures.items() if name in base}


def show(title: str, columns: dict[str, dict[str, str]]) -> None:
    rows = dict.fromkeys(row for column in columns.values() for row in column)
    print(f"\n| {title} | " + " | ".join(columns) + " |\n" + "|---" * (len(columns) + 1) + "|")
    for row in rows:
        print(f"| {row} | " + " | ".join(column.get(row, "") for column in columns.values()) + " |", flush=True)
