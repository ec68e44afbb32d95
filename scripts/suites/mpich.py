"""MPICH's test suite, on Debian's MPICH or Open MPI."""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from suites.common import OUR_FAULT, ROOT, THEIR_FAULT, debian_source, errors_in

FOLDERS = ("attr coll comm datatype errhan errors group info init io mpi_t part pt2pt rma spawn threads topo "
           "f77 f90 f08").split()
MOST_RANKS = 4


@dataclass
class Test:
    folder: str
    program: str
    ranks: int
    options: list[tuple[str, str]]

    @property
    def name(self) -> str:
        return f"{self.folder}/{self.program}"

    def values(self, key: str) -> list[str]:
        return [value for name, value in self.options if name == key]

    def is_left_out(self) -> bool:
        """Too heavy for a small machine, or marked by MPICH as not standard or as failing."""
        return (self.ranks > MOST_RANKS or self.program.endswith("_huge")
                or any(self.values(key) for key in ("timeLimit", "mem", "xfail", "mpiexecarg"))
                or "false" in map(str.lower, self.values("strict")))


def configured_tree(work: Path, builder: str, prefix: Path) -> Path:
    tree = work / builder
    if not (tree / "Makefile").exists():
        print(f"configuring {tree}", flush=True)
        shutil.copytree(debian_source(work, "mpich") / "test/mpi", tree, dirs_exist_ok=True)
        # It takes the f08 tests only as a part of MPICH.
        script = tree / "configure"
        script.write_text(script.read_text().replace('"$enable_f08" = "yes" -a "$FROM_MPICH" = "yes"', "true"))
        c, fortran = (str(prefix / "bin" / name) if builder == "mpimux" else f"{name}.{builder}" for name in ("mpicc", "mpifort"))
        flags = "-O0 -w -fallow-argument-mismatch"
        with open(tree / "configure.log", "w") as log:
            subprocess.run(["./configure", "--enable-strictmpi", "--disable-cxx", "--disable-shared", "--disable-maintainer-mode",
                            "--disable-dependency-tracking", "--enable-fortran=all", f"CC={c}", f"MPICC={c}", f"FC={fortran}",
                            f"F77={fortran}", f"MPIFC={fortran}", f"MPIF77={fortran}", "CFLAGS=-O0 -w -DOMPI_OMIT_MPI1_COMPAT_DECLS=0", f"FFLAGS={flags}",
                            f"FCFLAGS={flags}", "MPIEXEC=true"], cwd=tree, stdout=log, stderr=log, check=True)
    return tree


def tests_in(tree: Path, folder: str) -> Iterator[Test]:
    """Of a program's many runs over generated datatypes, only the first is taken."""
    seen = set()
    for name in ("testlist", "testlist.dtp"):
        path = tree / folder / name
        for line in path.read_text().splitlines() if path.exists() else []:
            words = line.partition("#")[0].split()
            if len(words) == 1 and (tree / folder / words[0]).is_dir():
                yield from tests_in(tree, f"{folder}/{words[0]}")
            elif len(words) > 1 and words[1].isdigit() and (name == "testlist" or words[0] not in seen):
                seen.add(words[0])
                yield Test(folder, words[0], int(words[1]), [(word.partition("=")[0], word.partition("=")[2]) for word in words[2:]])


def build(tree: Path, tests: list[Test]) -> None:
    with open(tree / "make.log", "a") as log:
        for folder in ["dtpools", *dict.fromkeys(test.folder for test in tests)]:
            programs = sorted({test.program for test in tests if test.folder == folder})
            # The first program alone, as it makes the libraries that all need.
            for batch in (programs[:1], programs):
                subprocess.run(["make", "-k", f"-j{os.cpu_count()}", "-C", tree / folder, *batch], stdout=log, stderr=log)


def failure(tree: Path, test: Test, launcher: list[str], seconds: float) -> str:
    """Empty if the test passes."""
    if not (tree / test.name).exists():
        return "does not build"
    variables = dict(setting.split("=", 1) for setting in test.values("env"))
    with open(tree / f"{test.name}.out", "w+", errors="replace") as log:
        job = subprocess.Popen([*launcher, "-n", str(test.ranks), f"./{test.program}", *test.values("arg")], cwd=tree / test.folder,
                               env=os.environ | variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            job.wait(seconds)
        except subprocess.TimeoutExpired:
            job.send_signal(signal.SIGTERM)
            job.wait()
            return "timed out"
        log.seek(0)
        output = log.read()
    must_fail = bool(test.values("resultTest"))
    must_say_so = not must_fail or test.values("resultTest") == ["TestStatusNoErrors"]
    if (job.returncode != 0) == must_fail and (not must_say_so or re.search(r"^\s*No [Ee]rrors\s*$", output, re.M)):
        return ""
    return f"exit {job.returncode}: " + " ".join(output.split())[:200]


def run_checked(tree: Path, tests: list[Test], launcher: list[str], seconds: float) -> Counter[str]:
    """Many tests make errors on purpose. docs/testing.md explains those that are listed."""
    def verdict(test: Test) -> str:
        with tempfile.TemporaryDirectory() as output:
            why = failure(tree, test, ["env", f"MPIMUX_OUTPUT={output}", *launcher, "-w", "check"], seconds)
            errors = errors_in(Path(output))
        if errors:
            print(f"{test.name}: {', '.join(errors)}", flush=True)
            return "with errors"
        if why and not failure(tree, test, launcher, seconds):
            print(f"{test.name}: fails only under check: {why}", flush=True)
            return OUR_FAULT
        return "failed without check too" if why else "passed"

    # One at a time, since tests share the names of their files.
    return Counter(map(verdict, tests))


def run(back_end: str, options: argparse.Namespace) -> Counter[str]:
    if back_end not in ("mpich", "openmpi"):
        sys.exit(f'conformance: MPICH\'s suite runs on mpich and openmpi, not on "{back_end}".')
    work, prefix = options.work, options.prefix
    tree = configured_tree(work, options.built_with, prefix)
    os.environ.pop("LD_PRELOAD", None)
    if back_end == "mpich":
        subprocess.run(["cc", "-shared", "-fPIC", "-o", work / "yield.so", ROOT / "tests/programs/yield.c"], check=True)
        os.environ["LD_PRELOAD"] = str(work / "yield.so")
    listed = [test for folder in FOLDERS for test in tests_in(tree, folder) if re.search(options.only, test.name)]
    tests = [test for test in listed if not test.is_left_out()]
    build(tree, tests)
    if options.built_with != "mpimux":
        tests = [test for test in tests if (tree / test.name).exists()]
    launcher = [str(prefix / "bin/mpimux"), "run", "-b", back_end]
    if options.check:
        return run_checked(tree, tests, launcher, options.timeout)
    failed = []
    for number, test in enumerate(tests, 1):
        if why := failure(tree, test, launcher, options.timeout):
            failed.append((test, why))
            print(f"[{number}/{len(tests)}] {test.name}: {why}", flush=True)

    counts = Counter({"passed": len(tests) - len(failed), "left out": len(listed) - len(tests)})
    if failed:
        native = configured_tree(work, back_end, prefix)
        build(native, [test for test, _ in failed])
        for test, _ in failed:
            natively = failure(native, test, [f"mpiexec.{back_end}"], options.timeout)
            verdict = (OUR_FAULT if not natively else
                       "failed, and does not build natively" if natively == "does not build" else THEIR_FAULT)
            counts[verdict] += 1
            print(f"{test.name}: {verdict}", flush=True)
    return counts
