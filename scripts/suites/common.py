"""What the suites share: the verdicts, and Debian's source packages."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
OUR_FAULT = "FAILED only through mpimux"
THEIR_FAULT = "failed natively too"


def findings_in(output: Path) -> list[tuple[str, str]]:
    """The severity and the kind of each, for all runs of the wrapper `check` under that folder."""
    return [found for file in output.glob("**/*.check") for found in re.findall(r"^finding\t(\w+)\t([\w-]+)", file.read_text(errors="replace"), re.M)]


def errors_in(output: Path) -> list[str]:
    return sorted({kind for severity, kind in findings_in(output) if severity == "error"})


def debian_source(work: Path, package: str, release: str = "$(RELEASE)") -> Path:
    """Unpacks a source package of this system's release, or of the one that is named."""
    folder = work / f"{package}-source"
    if not list(folder.glob("*/debian")):
        # A list of its own, so that the system's needs no deb-src lines.
        (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
        targets = subprocess.check_output(["apt-get", "indextargets", "--format", f"deb-src $(REPO_URI) {release} main",
                                           "Label: Debian", "Identifier: Packages"], text=True)
        (folder / "sources.list").write_text("".join(sorted(set(targets.splitlines(keepends=True)))))
        apt = ["apt-get", "-qq", f"-oDir::Etc::sourcelist={folder}/sources.list", "-oDir::Etc::sourceparts=-",
               f"-oDir::State::lists={folder}/lists", f"-oDir::Cache={folder}"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "source", package], check=True, cwd=folder, stdout=subprocess.DEVNULL)
    return next(folder.glob("*/debian")).parent
