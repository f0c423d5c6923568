"""Mutate a temporary copy of the project, and list the mutants that its tests let live.

The results file names the test that killed each mutant. If it exists, only the mutants that it does
not show dead are tried, so keep it after adding tests, and delete it after changing the source.
"""

import argparse
import gc
import json
import multiprocessing
import os
import random
import resource
import shutil
import signal
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from importlib import import_module
from importlib.util import cache_from_source
from itertools import accumulate
from pathlib import Path

import hypothesis
import pytest
from mutants import mutants_of

ROOT = Path(__file__).resolve().parents[2]
WHOLE_FILES = ["bounds/claims/formula.py", "bounds/claims/widths.py"]
BESIDE_CLAIMS = [f"bounds/{folder}/*.py" for folder in ("paper", "ours", "pac", "random_walk")]
PARTS = {  # the source files of each part, and the tests that they face
    "counted": (["reference/counted/*.py"], ["tests/reference/counted"]),
    "algorithms": (["reference/algorithm_?.py"], ["tests/reference/running"]),
    "formulas": (
        [*WHOLE_FILES, *BESIDE_CLAIMS],
        [
            *(
                f"tests/bounds/paper/test_{one}.py"
                for one in ("worked_values", "implicit", "values")
            ),
            "tests/bounds/claims/test_formulas.py",
            "tests/bounds/ours/test_forecast.py",
        ],
    ),
}
PACKAGES = ["reference", "bounds", "tests"]  # each imports only those before it
OPTIONS = ["-xq", "--tb=no", "--assert=plain", "-oaddopts=--import-mode=importlib"]
OPTIONS += [f"-pno:{name}" for name in ("cacheprovider", "unraisableexception", "doctest")]
MEMORY = 4 * 2**30
# A mutant faces the quickest tests that run its line, up to these CPU-seconds for all and for one.
SECONDS_OF_TESTS, LONGEST_TEST = 2, 1
SPARE_SECONDS, SLOWDOWN = 2, 5  # a test that takes more CPU time than this allows has hung


class Survey:
    """A pytest plugin that notes each test's CPU time on the original, and the lines it runs."""

    def __init__(self, paths):
        self.files = {str(path.resolve()): path for path in paths}
        self.seconds, self.tests_of_line = {}, defaultdict(set)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item):
        def note(frame, *_):
            if path := self.files.get(frame.f_code.co_filename):
                self.tests_of_line[path, frame.f_lineno].add(item.nodeid)
                return note
            return None

        start = time.process_time()
        signal.signal(signal.SIGPROF, lambda *_: pytest.skip("too slow to face mutants"))
        signal.setitimer(signal.ITIMER_PROF, 1.5 * LONGEST_TEST)
        sys.settrace(note)
        try:
            return (yield)
        finally:
            sys.settrace(None)
            signal.setitimer(signal.ITIMER_PROF, 0)
            self.seconds[item.nodeid] = time.process_time() - start

    def quick_tests(self, path, line):
        """A line that no quick test runs, such as one at the top of a module, may bear on any."""
        tests = sorted(
            self.tests_of_line[path, line] & set(self.seconds) or self.seconds, key=self.seconds.get
        )
        spent = accumulate(map(self.seconds.get, tests), initial=0)
        return [one for one, before in zip(tests, spent, strict=False) if before < SECONDS_OF_TESTS]


class Trial:
    """A pytest plugin that runs these tests in this order, and leaves word of the one running."""

    def __init__(self, tests, seconds):
        self.tests, self.seconds = tests, seconds

    def pytest_sessionstart(self):
        phases = [hypothesis.Phase.explicit, hypothesis.Phase.generate]  # any failure will do
        hypothesis.settings.register_profile("hunt", hypothesis.settings.default, phases=phases)
        hypothesis.settings.load_profile("hunt")
        self.begin("import")

    def pytest_collection_modifyitems(self, items):
        by_name = {item.nodeid: item for item in items}
        items[:] = [by_name[name] for name in self.tests if name in by_name]

    def pytest_runtest_logstart(self, nodeid):
        self.begin(nodeid)

    def pytest_exception_interact(self, call):
        Path("error").write_text(call.excinfo.typename)

    def begin(self, name):
        Path("running").write_text(name)
        signal.setitimer(signal.ITIMER_PROF, SPARE_SECONDS + SLOWDOWN * self.seconds.get(name, 1))


def failure(groups, seconds):
    """The test that fails in a fork as the files now stand, and how; None if none does."""
    Path("error").unlink(missing_ok=True)
    if (child := os.fork()) == 0:
        status = 1
        try:
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
            for tests in filter(None, groups):
                files = {name.split("::")[0] for name in tests}
                if status := pytest.main([*OPTIONS, *files], plugins=[Trial(tests, seconds)]):
                    break
        finally:
            os._exit(status)
    if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) == 0:
        return None
    name = Path("running").read_text()
    if status == -signal.SIGPROF:
        return name, "timeout"
    if status < 0 or not Path("error").exists():
        sys.exit(f"{name} ended with status {status}, which says nothing about the mutant")
    return name, Path("error").read_text()


def run_survey(paths, tests):
    survey = Survey(paths)
    if pytest.main([*OPTIONS, *tests], plugins=[survey]):
        sys.exit("the tests must pass before anything is mutated")
    return survey, list(sys.modules)


def surveyed(paths, tests):
    """Import here what the tests use, so that a fork need import only what a mutant can affect."""
    # The tests run elsewhere: a solver starts threads, and a later fork would wait on them.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as elsewhere:
        survey, modules = elsewhere.submit(run_survey, paths, tests).result()
    for name in (one for one in modules if not one.startswith("tests")):
        with suppress(ImportError):  # some are made by other modules, and have no file
            import_module(name)
    names = {path: formula_names(path) for path in paths}
    affected = PACKAGES[PACKAGES.index(paths[0].parts[0]) :]
    for name in [name for name in sys.modules if name.split(".")[0] in affected]:
        file = getattr(sys.modules.pop(name), "__file__", None)
        if file and not Path(file).is_relative_to(Path.cwd()):
            sys.exit(f"{name} was imported from {file}, not from the copy")
    gc.freeze()
    survey.seconds = {test: spent for test, spent in survey.seconds.items() if spent < LONGEST_TEST}
    if found := failure([sorted(survey.seconds, key=survey.seconds.get)], survey.seconds):
        sys.exit(f"with nothing mutated, a forked run fails: {found}")
    return survey, names


def formula_names(path):
    """The formulas of a file that holds claims too; None if the whole file is to be mutated."""
    if not any(map(path.match, BESIDE_CLAIMS)):
        return None
    formula = import_module("bounds.claims.formula").Formula
    module = import_module(".".join(path.with_suffix("").parts))
    return {name for name, value in vars(module).items() if isinstance(value, formula)}


def likeliest_first(tests, statement, killers):
    """The tests named after an id in the statement, or else the latest killers; then the rest."""
    named = [one for one in tests if "[" in one and f'"{one.partition("[")[2][:-1]}"' in statement]
    latest = [one for one in dict.fromkeys(reversed(killers)) if one in tests][:8]
    first = named or latest
    return first, [one for one in tests if one not in first]


def rewrite(path, source):
    path.write_text(source)
    # Bytecode is told from its source by size and whole seconds, which mutants often share.
    Path(cache_from_source(path)).unlink(missing_ok=True)


def mutate(part, share, results_file):
    results = json.loads(results_file.read_text()) if results_file.exists() else {}
    patterns, test_files = PARTS[part]
    paths = [path for pattern in patterns for path in sorted(Path().glob(pattern))]
    (survey, names), tried, killers = surveyed(paths, test_files), [], []
    for path in paths:
        original = path.read_text()
        for mutant in mutants_of(original, names[path]):
            if random.Random(name := f"{path}:{mutant}").random() >= share:
                continue
            tried.append(name)
            if not results.get(name):
                rewrite(path, mutant.source)
                tests = survey.quick_tests(path, mutant.line)
                groups = likeliest_first(tests, mutant.statement, killers)
                results[name] = found = failure(groups, survey.seconds)
                killers += found[:1] if found else []
                (draft := Path(f"{results_file}.new")).write_text(json.dumps(results, indent=1))
                draft.replace(results_file)
            if not results[name]:
                print(name, flush=True)
        rewrite(path, original)
    print(f"{part}: {sum(bool(results[name]) for name in tried)} of {len(tried)} mutants died")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=lambda name: Path(name).resolve(), help="a JSON file")
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--share", type=float, default=1, help="of the mutants, in a seeded sample")
    options = parser.parse_args()
    os.environ.update(OPENBLAS_NUM_THREADS="1", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    with tempfile.TemporaryDirectory() as copy:
        for package in PACKAGES:
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(ROOT / package, Path(copy, package), ignore=ignore)
        shutil.copy(ROOT / "pyproject.toml", copy)
        os.chdir(copy)
        sys.path.insert(0, copy)
        sys.dont_write_bytecode = False  # or every mutant would compile the whole project
        mutate(options.part, options.share, options.results)


if __name__ == "__main__":
    main()
