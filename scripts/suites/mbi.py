"""The MPI Bugs Initiative's programs, from Debian's SimGrid sources, under the wrapper `check`."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from suites.common import OUR_FAULT, ROOT, debian_source, findings_in

LEAST_SCORE = 0.97


@dataclass
class Program:
    source: Path
    ranks: str
    label: str  # "OK", or a class of error


def programs(work: Path) -> list[Program]:
    folder = work / "mbi"
    if not folder.exists():
        shutil.copytree(debian_source(work, "simgrid") / "teshsuite/smpi/MBI", folder)
        for generator in folder.glob("*Generator.py"):
            subprocess.run([sys.executable, generator], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return [Program(source, ranks, label) for source in sorted(folder.glob("*.c"))
            for ranks, label in re.findall(r"mpirun -np (\d+) \$\{EXE\}\s+\| (?:ERROR: )?(\w+)", source.read_text())]


def findings(program: Program, back_end: str, options: argparse.Namespace) -> list[str]:
    """Each as "error" or "warning", with its kind. An error that only the MPI itself has found does not count."""
    builder = options.built_with
    binary = program.source.with_suffix(f".{builder}")
    if not binary.exists():
        compiler = options.prefix / "bin/mpicc" if builder == "mpimux" else f"mpicc.{builder}"
        subprocess.run([compiler, "-g", "-w", program.source, "-o", binary], check=True)
    with tempfile.TemporaryDirectory() as output, open(program.source.with_suffix(f".{back_end}.out"), "w") as log:
        subprocess.run(["timeout", "-k", "5", str(options.timeout), options.prefix / "bin/mpimux", "run", "-b", back_end, "-w", "check",
                        "-n", program.ranks, "--", binary], env=os.environ | {"MPIMUX_OUTPUT": output},
                       stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        found = findings_in(Path(output))
    return [f"{severity} {kind}" for severity, kind in found if kind != "fatal"]


def run(back_end: str, options: argparse.Namespace) -> Counter[str]:
    chosen = [each for each in programs(options.work) if re.search(options.only, each.source.name)]
    subprocess.run(["cc", "-shared", "-fPIC", "-o", options.work / "yield.so", ROOT / "tests/programs/yield.c"], check=True)
    os.environ |= {"LD_PRELOAD": str(options.work / "yield.so"), "OMPI_MCA_mpi_yield_when_idle": "1",
                   "OMPI_MCA_odls_base_sigkill_timeout": "0"}
    # Most of a run is waiting.
    with ThreadPoolExecutor(4 * (os.cpu_count() or 1)) as pool:
        results = list(pool.map(lambda each: findings(each, back_end, options), chosen))

    table: dict[str, Counter[str]] = {}
    for program, found in zip(chosen, results):
        verdict = "error" if any(each.startswith("error") for each in found) else "warning" if found else "nothing"
        table.setdefault(program.label, Counter())[verdict] += 1
        if (program.label == "OK") != (verdict == "nothing"):
            print(f"{program.source.stem}: labelled {program.label}, found {', '.join(found) or 'nothing'}")
    print("\n| Label | Error | Only warnings | Nothing |\n|---|---|---|---|")
    for label, row in sorted(table.items()):
        print(f"| {label} | {row['error']} | {row['warning']} | {row['nothing']} |")

    correct = table.pop("OK", Counter())
    faulty = sum(table.values(), Counter[str]())
    counts = Counter({"found": faulty["error"] + faulty["warning"], "missed": faulty["nothing"],
                      "rightly silent": correct["nothing"], "false alarms": correct["error"] + correct["warning"]})
    score = 2 * counts["found"] / max(2 * counts["found"] + counts["missed"] + counts["false alarms"], 1)
    print(f"F1 score: {score:.4f}")
    if counts["false alarms"] or (score < LEAST_SCORE and not options.only):
        counts[OUR_FAULT] = 1
    return counts
