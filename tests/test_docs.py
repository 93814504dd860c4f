import re
import shlex
import shutil
from pathlib import Path

import pytest

from clustercraft_gui.cli.parser import build_parser
from scripts.make_resources import write_tutorial

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    return [
        block for page in PAGES for block in re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    ]


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = shutil.copytree(ROOT / "resources/samples", tmp_path_factory.mktemp("docs") / "examples")
    write_tutorial(folder / "plants")
    return folder


@pytest.mark.slow
def test_the_commands_run(cli, examples, monkeypatch, model):
    monkeypatch.chdir(examples)
    commands = [line for block in blocks("sh") for line in block.splitlines() if line.startswith("clustercraft ")]
    assert commands
    for command in commands:
        status, output, errors = cli(*shlex.split(command)[1:])
        assert status == 0 and output, errors


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: code.split("\n")[0].rpartition("import ")[2])
@pytest.mark.slow
def test_the_python_runs(code, examples, monkeypatch, capsys):
    monkeypatch.chdir(examples)
    exec(code, {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]+)#?([^)]*)\)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in (page.parent / target).read_text("utf-8").lower()


def test_every_option_is_documented(capsys):
    with pytest.raises(SystemExit):
        build_parser().parse_args(["segment", "--help"])
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    options = set(re.findall(r"--[a-z-]+", capsys.readouterr().out)) - {"--help", "--output"}
    assert {option for option in options if option not in manual} == set()
