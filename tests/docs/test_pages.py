"""The README and docs/ cannot go stale: their code runs, and what they quote is checked.

`python` and `sh` blocks run in order, in an empty folder. A `text` block right after one is its
output, where `...` stands for anything and decimals may be 2% off. A `py` block after
`<!-- source: PATH -->` is quoted from that file. `console` blocks are slow, or need other files.
"""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from bounds.commands.dispatch import build_parser
from bounds.commands.entry import commands
from tests.docs import claim_tables

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RUNNABLE = re.compile(r"^```(python|sh)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.S | re.M)
DECIMAL = re.compile(r"(\d+\.\d+(?:e[-+]\d+)?)")
BETWEEN_BLOCKS = "\x1e"
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
COMMANDS = build_parser(commands())._subparsers._group_actions[0].choices
# Our other programs whose flags a page may name. Jupyter's `--inplace` is the only foreign one.
SCRIPTS = ["bounds/studies/benchmark.py", "docs/scripts/*.py", "tests/conftest.py"]

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def text_of(page):
    return page.read_text(encoding="utf-8")


def agrees(shown, printed):
    parts = DECIMAL.split(" ".join(shown.split()))
    literal = [".*?".join(map(re.escape, re.split(r" ?\.\.\. ?", part))) for part in parts[::2]]
    found = re.fullmatch(DECIMAL.pattern.join(literal), " ".join(printed.split()))
    numbers = pytest.approx(list(map(float, parts[1::2])), rel=0.02)
    return bool(found) and list(map(float, found.groups())) == numbers


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("a 1.01\nx\nb 7", True),
        ("a 1.1\nx\nb 7", False),
        ("a 1.0\nb 8", False),
        ("c 1.0 b 7", False),
    ],
)
def test_the_comparison_of_outputs_can_fail(printed, expected):
    assert agrees("a  1.0\n...\nb 7\n", printed) == expected


@pytest.mark.parametrize(
    "page", [page for page in PAGES if RUNNABLE.search(text_of(page))], ids=lambda page: page.name
)
def test_every_block_runs_and_prints_what_is_shown(page, tmp_path):
    blocks = RUNNABLE.findall(text_of(page))
    script = []
    for language, code, _ in blocks:
        shell = f"__import__('subprocess').run(['bash', '-ec', {code!r}], check=True)"
        script += [
            code if language == "python" else shell,
            f"print({BETWEEN_BLOCKS!r}, flush=True)",
        ]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-u", "-c", "\n".join(script)],
        cwd=tmp_path,
        env={**os.environ, "PATH": path, "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    for (_, _, shown), printed in zip(blocks, done.stdout.split(BETWEEN_BLOCKS)[:-1], strict=True):
        assert not shown or agrees(shown, printed), f"shown:\n{shown}\nprinted:\n{printed}"


@pytest.mark.thorough
def test_the_manuals_algorithm_2_passes_the_whole_check():
    blocks = [code for _, code, _ in RUNNABLE.findall(text_of(ROOT / "docs/validate.md"))]
    exec("".join(blocks[:2]), names := {})
    names["conformance"].check_implementation(names["run"], algorithm="nonlinear")


@each_page
def test_quoted_source_is_in_its_file(page):
    for path, quoted in re.findall(
        r"(?:<!-- source: (\S+) -->\n)?^```py\n(.*?)^```", text_of(page), re.S | re.M
    ):
        source = text_of(ROOT / path)
        assert any(textwrap.indent(quoted, " " * depth) in source for depth in range(0, 17, 4)), (
            quoted
        )


@each_page
def test_links_lead_to_files_headings_and_definitions(page):
    prose = re.sub(r"^```.*?^```", "", text_of(page), flags=re.S | re.M)
    for label, path, anchor in re.findall(r"\[([^\]]*)\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
        if target.suffix == ".py" and (name := re.fullmatch(r"`(\w+)`", label)):
            assert re.search(rf"(def|class) {name[1]}\b|^{name[1]} =", text_of(target), re.M), label


@each_page
def test_inline_mathematics_has_nothing_that_markdown_would_eat(page):
    prose = re.sub(r"^```.*?^```|`[^`]*`", "", text_of(page), flags=re.S | re.M)
    assert [
        math for math in re.findall(r"\$([^$]+)\$", prose) if re.search(r"\\[,;!{}|]", math)
    ] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text_of(PAGES[0])] == []


def test_every_command_is_in_the_reference_page():
    section = text_of(ROOT / "docs/reference.md").split("\n## Commands\n")[1].split("\n## ")[0]
    assert re.findall(r"^- `(\w+)` ", section, re.M) == list(COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_flag_has_help(name):
    assert [action.dest for action in COMMANDS[name]._actions if not action.help] == []


def unknown_flags(text):
    """A flag after `poolproof COMMAND` must be that command's, and any other must be someone's."""
    flags = {name: set(parser._option_string_actions) for name, parser in COMMANDS.items()}
    scripts = "".join(text_of(path) for pattern in SCRIPTS for path in ROOT.glob(pattern))
    defined = re.findall(r'add\w*\(\s*"(--[a-z-]+)', scripts)
    known = {"--version", "--inplace"}.union(*flags.values(), defined)
    unknown = set(FLAG.findall(text)) - known
    for name, rest in re.findall(rf"poolproof ({'|'.join(flags)}) ([^`|;&\n]*)", text):
        unknown |= set(FLAG.findall(rest.split("-- ")[0])) - flags[name]
    return unknown


@each_page
def test_every_flag_that_a_page_names_exists(page):
    assert unknown_flags(text_of(page)) == set()


def test_the_search_for_unknown_flags_can_fail():
    text = "Give `--lable` or `--label` to `poolproof run --junit out.xml --fast`."
    assert unknown_flags(text) == {"--lable", "--junit"}


@pytest.mark.parametrize("page", claim_tables.PAGES, ids=lambda page: page.name)
def test_the_claim_tables_are_those_of_the_code(page):
    assert claim_tables.regenerated(text_of(page)) == text_of(page)


def test_every_claim_of_the_paper_is_on_the_page_of_claims():
    shown = re.findall(r"^\[`(\S+)`\]\S+ is ", text_of(ROOT / "docs/claims.md"), re.M)
    assert sorted(shown) == sorted(claim.id for claim in claim_tables.PAPER)
