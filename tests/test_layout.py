"""Which folder may import which, and what must stay out of a quick start-up."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# A folder imports only from those before it.
REFERENCE = (
    "base classes diversity running problems fast counted files tables judge conformance pac crowd"
)
BOUNDS = (
    "process claims plots dimensions paper proofs ours pac random_walk catalogue strategies "
    "search studies commands"
)
PLAIN = [f"reference.{name}" for name in ("algorithm_1", "algorithm_2", "dim", "g_optimal")]
ORDER = [
    *PLAIN,
    *(f"reference.{name}" for name in REFERENCE.split()),
    "bounds.eluder",
    *(f"bounds.{name}" for name in BOUNDS.split()),
]
MODULES = sorted([*ROOT.glob("reference/**/*.py"), *ROOT.glob("bounds/**/*.py")])


def imported_by(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def rank(name):
    """A package's own top level comes after all of its folders."""
    parts = name.split(".")
    if (folder := ".".join(parts[:2])) in ORDER:
        return ORDER.index(folder)
    return max(place for place, folder in enumerate(ORDER) if folder.startswith(parts[0]))


def upward_imports(module, source):
    ours = [name for name in imported_by(source) if name.split(".")[0] in {"reference", "bounds"}]
    return [name for name in ours if rank(name) > rank(module)]


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts)


def test_a_folder_imports_only_from_those_above_it():
    assert {
        ".".join(path.relative_to(ROOT).parts[:2]) for path in ROOT.glob("[rb]*/*/__init__.py")
    } == {name for name in ORDER if (ROOT / name.replace(".", "/")).is_dir()}
    upward = {
        module_name(path): upward_imports(module_name(path), path.read_text()) for path in MODULES
    }
    assert {name: found for name, found in upward.items() if found} == {}


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("reference.conformance.checks", "import bounds"),
        ("bounds.studies.runner", "from bounds.commands.output import say"),
        ("reference.running.runs", "def f():\n    from reference import fast"),
        ("bounds.claims.runs", "from bounds.paper.errata import PRINTED"),
    ],
)
def test_the_rule_notices_an_upward_import(module, source):
    assert upward_imports(module, source)


def test_the_judge_imports_no_plain_file():
    for path in ROOT.glob("reference/judge/*.py"):
        assert not [name for name in imported_by(path.read_text()) if name.startswith(tuple(PLAIN))]


def test_the_executable_documentation_neither_prints_nor_touches_files():
    for path in MODULES:
        folder = ".".join(module_name(path).split(".")[:2])
        if folder in {*PLAIN, "bounds.eluder", "reference.pac", "reference.crowd"}:
            source = path.read_text()
            names = {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}
            modules = {name.split(".")[0] for name in imported_by(source)}
            assert not (names | modules) & {"print", "open", "pathlib", "os", "sys", "rich"}, path


def test_importing_reference_loads_neither_the_companions_nor_a_slow_library():
    script = "import sys, reference; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    loaded = set(done.stdout.split())
    assert "reference.algorithm_1" in loaded
    assert not loaded & {"reference.crowd", "reference.conformance", "scipy", "pydantic", "rich"}


def test_help_loads_nothing_slow():
    script = (
        "import sys, contextlib, bounds.commands.entry as entry\n"
        "with contextlib.suppress(SystemExit): entry.main(['--help'])\n"
        "print('loaded:', *{'sympy', 'cvxpy', 'hypothesis', 'matplotlib'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "check" in done.stdout
    assert done.stdout.endswith("loaded:\n")


# `Record` offers this to its subclasses, and the standard library spells the others so.
SHARED_PRIVATE_NAMES = {"_freeze", "_exit", "_ActionsContainer", "_replace", "_asdict", "_fields"}


def private_names(source):
    """Those that the source defines, and those that it reads from an object or imports."""
    defined, used = set(), set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            defined.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            defined.add(node.id)
        elif isinstance(node, ast.Attribute):
            (defined if isinstance(node.ctx, ast.Store) else used).add(node.attr)
        elif isinstance(node, ast.ImportFrom):
            used.update(alias.name for alias in node.names)
    private = {name for name in used if name.startswith("_") and not name.endswith("__")}
    return defined, private - SHARED_PRIVATE_NAMES


def test_no_private_name_is_used_from_another_folder():
    names = {path: private_names(path.read_text()) for path in MODULES}
    strays = []
    for path, (_, used) in names.items():
        own = set().union(*(names[other][0] for other in MODULES if other.parent == path.parent))
        strays += [f"{module_name(path)} uses {name}" for name in sorted(used - own)]
    assert strays == []
