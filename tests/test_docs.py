"""The manual and the examples are run, so that they cannot go stale."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The page of components is a server's to run: the browser tests do that.
EXAMPLES = [
    path
    for path in sorted((ROOT / "examples").glob("*.py"))
    if "solara" not in path.read_text("utf-8").lower()
]
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def name(path):
    return path.name


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_a_pages_commands_and_code_run(page, cli):
    Path("examples").symlink_to(ROOT / "examples")
    variables = {"__name__": "__main__"}
    for language, title, text in BLOCK.findall(page.read_text("utf-8")):
        if title:
            Path(title).write_text(text, "utf-8")
        elif language == "python":
            exec(compile(text, page.name, "exec"), variables)
        elif language == "sh":
            for line in text.replace("\\\n", " ").splitlines():
                words = shlex.split(line, comments=True)
                if words[:1] == ["tactics"] and words[1] != "serve":
                    answer = cli(*words[1:])
                    assert answer.code == 0, f"{line}\n{answer.err}"
                    assert answer.out


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_a_pages_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("example", EXAMPLES, ids=name)
def test_an_example_runs(example, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    defined = runpy.run_path(str(example), run_name="__main__")
    is_plugin = any(
        type(value).__name__ == "Policy" or name == "Game" for name, value in defined.items()
    )
    assert is_plugin or capsys.readouterr().out or list(tmp_path.iterdir())
