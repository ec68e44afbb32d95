"""mpi4py 4's test suite, on any MPI that mpimux finds. It needs micromamba, for Cython 3."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from suites.common import OUR_FAULT, ROOT, THEIR_FAULT, debian_source, errors_in

# It compares the module's imports with the version that the MPI reports. A module for the standard ABI cannot import
# MPI_Status_c2f, and a prebuilt one has only the calls of its own header.
ABOUT_IMPORTS = "test_mpiapi.TestMPIAPI.testSymbolCoverage"
AT_START = "start"


@dataclass
class Job:
    """One way to start the driver."""

    launcher: list[str]
    package: Path
    variables: dict[str, str]


def python_with_cython(work: Path) -> Path:
    python = work / "python/bin/python"
    if not python.exists():
        subprocess.run(["micromamba", "create", "-q", "-y", "-p", work / "python", "-c", "conda-forge", "python=3.12",
                        "cython=3.0", "setuptools", "numpy"], check=True)
    return python


def built(work: Path, name: str, compiler: str) -> Path:
    """Returns the folder for PYTHONPATH."""
    package = work / f"mpi4py-{name}"
    if not list(package.glob("mpi4py/MPI.*.so")):
        print(f"building {package}", flush=True)
        source = debian_source(work, "mpi4py", "trixie")
        shutil.rmtree(source / "build", ignore_errors=True)
        with open(work / "mpi4py-build.log", "a") as log:
            subprocess.run([python_with_cython(work), "setup.py", "build", f"--build-lib={package}"], cwd=source, check=True,
                           env=os.environ | {"MPICC": compiler, "CFLAGS": "-O0 -g0 -w"}, stdout=log, stderr=log)
    return package


def native_job(work: Path, mpi: dict[str, str]) -> Job:
    """mpi4py marks the tests that it knows an MPI to fail. Here they run, as they do under another MPI's name."""
    folder = Path(mpi["library"]).parent
    variables = {"RUN_KNOWN_FAILURES": "1"}
    if Path(mpi["launcher"]).name == f"mpiexec.{mpi['name']}":
        return Job([mpi["launcher"]], built(work, mpi["name"], f"mpicc.{mpi['name']}"), variables)
    # Intel's runtime comes without headers, and has MPICH's ABI.
    headers = next(Path(each).parent for each in (folder.parent / "include/mpi.h", *Path("/usr/include").glob("*/mpich/mpi.h"))
                   if Path(each).exists())
    compiler = work / f"mpicc-{mpi['name']}"
    compiler.write_text(f'#!/bin/sh\nexec cc "-I{headers}" "$@" -Wl,--no-as-needed,-rpath,"{folder}" "-L{folder}" '
                        f'"-l:{Path(mpi["library"]).name}"\n')
    compiler.chmod(0o755)
    return Job([mpi["launcher"]], built(work, mpi["name"], str(compiler)), variables)


def drive(job: Job, work: Path, ranks: int, arguments: list[str], seconds: float) -> tuple[Counter[str], str, str]:
    """Returns the counts, the test at which the job failed or stood still (or "" if it did not), and why."""
    log = work / f"mpi4py-log-{os.getpid()}"
    logs = [Path(f"{log}.{rank}") for rank in range(ranks)]
    for each in logs:
        each.write_text("")
    tests = debian_source(work, "mpi4py", "trixie") / "test"
    command = [*job.launcher, "-n", str(ranks), str(python_with_cython(work)), "-P", str(ROOT / "scripts/suites/mpi4py_driver.py")]
    with open(log, "w+", errors="replace") as output:
        process = subprocess.Popen([*command, str(log), *arguments], cwd=tests,
                                   env=os.environ | job.variables | {"PYTHONPATH": f"{job.package}:{tests}"},
                                   stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        stood_still = False
        while process.poll() is None and not stood_still:
            time.sleep(0.1)
            stood_still = time.time() - max(each.stat().st_mtime for each in logs) > seconds
        process.terminate()
        process.wait()
        output.seek(0)
        text = output.read()
    lines = min((each.read_text().splitlines() for each in logs), key=len)
    for each in (log, *logs):
        each.unlink()
    counts = Counter(line.split()[0] for line in lines if not line.startswith("started"))
    # An error that check has found changes the status after the last test.
    has_only_findings = "mpimux check: error" in text and bool(lines) and not lines[-1].startswith("started")
    if (process.returncode == 0 or has_only_findings) and not stood_still:
        return counts, "", ""
    if not lines:
        return counts, AT_START, text
    errors = re.findall(r"^[\w.]*(?:Error|Exception)\b.*", text, re.M)
    why = "timed out" if stood_still else errors[0] if errors else " ".join(text.split())
    return counts, lines[-1].split()[1], why[:200]


def run(back_end: str, options: argparse.Namespace) -> Counter[str]:
    work, command = options.work, str(options.prefix / "bin/mpimux")
    known = {each["name"]: each for each in json.loads(subprocess.check_output([command, "list", "--json"]))}
    if back_end not in known:
        sys.exit(f'conformance: there is no MPI named "{back_end}". Found: {", ".join(known)}.')
    compiler = str(options.prefix / "bin/mpicc") if options.built_with == "mpimux" else f"mpicc.{options.built_with}"
    ours = Job([command, "run", "-b", back_end], built(work, options.built_with, compiler), {})
    findings = work / f"mpi4py-findings-{back_end}"
    shutil.rmtree(findings, ignore_errors=True)
    if options.check:
        ours = Job([*ours.launcher, "-w", "check"], ours.package, {"MPIMUX_OUTPUT": str(findings)})
    # With shared memory alone, Intel MPI crashes when a test opens a port.
    os.environ.update(I_MPI_FABRICS="shm:ofi", FI_PROVIDER="tcp")
    counts: Counter[str] = Counter()
    for ranks in options.ranks:
        last: list[str] = []
        while True:
            more, failed, why = drive(ours, work, ranks, [options.only, *last], options.timeout)
            counts += more
            if not failed:
                break
            if failed == AT_START:
                sys.exit(f"conformance: mpi4py's tests did not start:\n{why}")
            last = [failed]
            if failed == ABOUT_IMPORTS:
                counts["about the module's imports"] += 1
                continue
            _, natively, _ = drive(native_job(work, known[back_end]), work, ranks, [f"^{re.escape(failed)}$"], options.timeout)
            verdict = THEIR_FAULT if natively else OUR_FAULT
            counts[verdict] += 1
            print(f"{failed} on {ranks}: {verdict}: {why}", flush=True)
    for folder in sorted(findings.glob("*")):
        if errors_in(folder):
            subprocess.run([command, "report", folder], check=True)
    return counts
