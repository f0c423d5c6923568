"""Mutate a temporary copy of the project, and list the mutants that its tests let live.

Usage: python tests/mutation/run.py RESULTS.json [FOLDER]

FOLDER is reference/active or bounds/formulas, by default both. RESULTS.json names the test that
killed each mutant. If the file exists, only the mutants that it does not show dead are tried, so
keep it after adding tests, and delete it after changing the source.
"""

import gc
import json
import os
import resource
import shutil
import signal
import sys
import tempfile
import time
from importlib.util import cache_from_source
from pathlib import Path

import pytest
from mutants import mutants_of

ROOT = Path(__file__).resolve().parents[2]
# The test files that bear on each source file. A file that is not named faces its whole folder's.
FOLDERS = {
    "reference/active": {
        "algorithms": "stages inputs records selection classes",
        "design": "design records",
        "dimension": "dimension classes",
        "finite": "dimension classes selection",
        "information": "dimension",
        "kernel": "classes",
        "learner": "learner records",
        "linear": "classes dimension",
        "runs": "records",
        "selection": "selection",
        "stages": "stages classes selection",
        "trace": "records classes",
        "widths": "widths",
    },
    "bounds/formulas": {
        "expressions": "expressions values",
        "implicit": "implicit worked_values values",
        **dict.fromkeys(["classes", "linear", "nonlinear", "pac", "rates"], "worked_values"),
        **dict.fromkeys(["symbols", "walk", "widths"], "worked_values"),
    },
}
PACKAGES = ["reference", "bounds", "tests"]  # each imports only those before it
OPTIONS = ["-xq", "--tb=no", "--assert=plain", "-pno:cacheprovider", "-pno:unraisableexception"]
MEMORY = 4 * 2**30
SPARE_SECONDS, SLOWDOWN = 4, 5  # a test that takes more CPU time than this allows has hung


class Timer:
    """A pytest plugin that notes each test's CPU time on the original."""

    def __init__(self):
        self.seconds = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        start = time.process_time()
        result = yield
        self.seconds[item.nodeid] = time.process_time() - start
        return result


class Hunter:
    """A pytest plugin that runs the latest killers first, then the quickest tests."""

    def __init__(self, seconds):
        self.seconds, self.killers = seconds, []

    def pytest_collection_modifyitems(self, items):
        recent = {name: -place for place, name in enumerate(self.killers, start=1)}
        items.sort(key=lambda one: (recent.get(one.nodeid, 0), self.seconds.get(one.nodeid, 0)))

    def pytest_runtest_logstart(self, nodeid):
        Path("running").write_text(nodeid)
        allowed = SPARE_SECONDS + SLOWDOWN * self.seconds.get(nodeid, 0)
        signal.setitimer(signal.ITIMER_PROF, allowed)

    def killer(self, tests):
        """What fails in a forked process, as the files now stand; None if nothing does."""
        Path("running").write_text("import")
        if (child := os.fork()) == 0:
            try:
                for stream in (1, 2):
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
                resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
                signal.setitimer(signal.ITIMER_PROF, 2 * SPARE_SECONDS)
                os._exit(pytest.main([*OPTIONS, *tests], plugins=[self]))
            finally:
                os._exit(1)
        if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) == 0:
            return None
        name = Path("running").read_text()
        if status == -signal.SIGPROF:
            return f"timeout in {name}"
        if status < 0:
            sys.exit(f"signal {-status} ended {name}, which says nothing about the mutant")
        self.killers.append(name)
        return name


def warmed_up(folder):
    """Run the tests once here, so that a fork need import only what a mutant can affect."""
    timer, tests = Timer(), f"tests/{folder}"
    affected = PACKAGES[PACKAGES.index(folder.split("/")[0]) :]
    if pytest.main([*OPTIONS, tests], plugins=[timer]):
        sys.exit(f"{tests} must pass before anything is mutated")
    for name in [name for name in sys.modules if name.split(".")[0] in affected]:
        file = getattr(sys.modules.pop(name), "__file__", None)
        if file and not Path(file).is_relative_to(Path.cwd()):
            sys.exit(f"{name} was imported from {file}, not from the copy")
    gc.freeze()
    hunter = Hunter(timer.seconds)
    if killer := hunter.killer([tests]):
        sys.exit(f"with nothing mutated, a forked run fails: {killer}")
    return hunter


def rewrite(path, source):
    path.write_text(source)
    # Bytecode is told from its source by size and whole seconds, which mutants often share.
    Path(cache_from_source(path)).unlink(missing_ok=True)


def mutate(folder, results_file):
    results = json.loads(results_file.read_text()) if results_file.exists() else {}
    hunter, tried = warmed_up(folder), []
    for path in sorted(Path(folder).glob("*.py")):
        original, topics = path.read_text(), FOLDERS[folder].get(path.stem, "").split()
        tests = [f"tests/{folder}/test_{topic}.py" for topic in topics] or [f"tests/{folder}"]
        for mutant in mutants_of(original):
            tried.append(name := f"{path}:{mutant}")
            if not results.get(name):
                rewrite(path, mutant.source)
                results[name] = hunter.killer(tests)
                (draft := Path(f"{results_file}.new")).write_text(json.dumps(results, indent=1))
                draft.replace(results_file)
            if not results[name]:
                print(name, flush=True)
        rewrite(path, original)
    print(f"{folder}: {sum(bool(results[name]) for name in tried)} of {len(tried)} mutants died")


def main(results, *folders):
    results_file = Path(results).resolve()
    os.environ.update(OPENBLAS_NUM_THREADS="1", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    with tempfile.TemporaryDirectory() as copy:
        for package in PACKAGES:
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / package, Path(copy, package), ignore=ignore)
        shutil.copy(ROOT / "pyproject.toml", copy)
        os.chdir(copy)
        sys.dont_write_bytecode = False  # or every mutant would compile the whole project
        for folder in folders or FOLDERS:
            mutate(folder, results_file)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-") or not set(sys.argv[2:]) <= set(FOLDERS):
        sys.exit(__doc__)
    main(*sys.argv[1:])
