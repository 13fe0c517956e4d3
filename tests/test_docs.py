"""The manual's examples run."""

import re
from pathlib import Path

import pytest

import zhice

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def test_the_readme_shows_what_the_command_prints(cli, write, monkeypatch):
    readme = ROOT / "README.md"
    monkeypatch.chdir(write("risk.kb", blocks(readme, "kb")[0]).parent)
    command, _, printed = blocks(readme, "console")[0].partition("\n")
    assert cli(*command.split()[2:]) == (0, printed, "")


def test_the_language_reference_loads():
    shop, colds = map(zhice.parse, blocks(ROOT / "docs" / "language.md", "kb"))
    case = {"income": 90000, "sector": "retail", "opened": "2015-05-01", "today": "2026-01-31"}
    assert shop.decide(case)["limit"] == 27000
    assert colds.decide({"fever": 1, "runny_nose": 1})["rest"] is True


# On the other pages the Python is a fragment, which needs a base of the reader's own.
WHOLE_PROGRAMS = "deciding fuzzy games learning logic neural optimize search uncertainty"


@pytest.mark.parametrize("page", WHOLE_PROGRAMS.split())
def test_the_python_on_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(blocks(ROOT / "docs" / f"{page}.md", "python"))
    assert "import" in code
    exec(code, {"__name__": "manual"})
