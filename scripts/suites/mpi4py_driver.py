"""Runs mpi4py's tests on each rank, up to the first that fails. It logs each before it starts, to place a hang.

Usage, in mpi4py's folder of tests: mpi4py_driver.py LOG REGEX [LAST_TEST_TO_PASS_OVER]
"""

import importlib
import os
import re
import sys
import unittest
from collections.abc import Iterator


def cases(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from cases(test) if isinstance(test, unittest.TestSuite) else [test]


def main(log_name: str, only: str, after: str = "") -> None:
    world = importlib.import_module("mpi4py.MPI").COMM_WORLD
    if os.environ.get("RUN_KNOWN_FAILURES"):
        helpers = importlib.import_module("mpiunittest")
        setattr(helpers, "skipMPI", lambda *_: lambda test: test)
        setattr(helpers, "is_mpi", lambda *_: False)
    # Some modules call MPI as they are imported, which one named test should not depend on.
    module = re.match(r"\^(test_\w+)\\\.", only)
    found = unittest.defaultTestLoader.discover(".", f"{module[1]}.py" if module else "test*.py")
    tests = [test for test in cases(found) if re.search(only, test.id())]
    if os.environ.get("RUN_KNOWN_FAILURES"):
        for test in tests:
            getattr(test, "skipdtype", []).clear()
    first = [test.id() for test in tests].index(after) + 1 if after else 0
    with open(f"{log_name}.{world.rank}", "a", buffering=1) as log:
        for test in tests[first:]:
            print("started", test.id(), file=log)
            result = unittest.TestResult()
            unittest.TestSuite([test]).run(result)
            for _, trace in result.errors + result.failures:
                print(trace, file=sys.stderr, flush=True)
                os._exit(1)  # the other ranks may be waiting for this one
            print("skipped" if result.skipped else "passed", test.id(), file=log)


# The process pools import this file again.
if __name__ == "__main__":
    main(*sys.argv[1:])
