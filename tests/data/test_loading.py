"""Folders, limits, third parties' readers, and `chinwag data`."""

import gzip
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from chinwag.core import UserError
from chinwag.core.cli import main

PAIR = '{"turns": ["Hi", "Hello"]}\n'


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main(["data", *map(str, arguments)])
        return exit.value.code, *capsys.readouterr()

    return run


def test_a_folder_is_read_in_order_without_its_paperwork(write, load, turns, tmp_path):
    write("corpus/b/more.txt", "c\nd\n")
    first = write("corpus/a.jsonl.gz", gzip.compress(PAIR.encode()))
    for name in "README.txt", "notes.md", ".hidden.txt":
        write(f"corpus/{name}", "not\nthis\n")
    (tmp_path / "corpus/b/loop").symlink_to(tmp_path / "corpus")
    assert turns(tmp_path / "corpus", first) == [["Hi", "Hello"], ["c", "d"]]
    assert "README.txt, notes.md" in load(tmp_path / "corpus").summary()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "a\n" + "b" * 1_000_001, "line 2: a line may have 1,000,000 characters"),
        ("a.json", '{"turns": ' + "[" * 100_000, "line 1: the JSON is nested too deeply"),
        ("a.yml", "conversations: " + "[" * 200, "line 1: nested over 20 deep"),
        ("a.yml", "conversations:\n- &a [a, b]\n- *a\n", "line 3: YAML aliases are not read"),
        ("a.gz", gzip.compress(PAIR.encode() * 9)[:-9], "damaged or cut short"),
        ("a.zip", "not a zip", "cannot be unzipped"),
        ("a.txt", "https://example.com/corpus.zip\n", "Found no conversation"),
        ("a.txt", "", "Skipped empty files: 1"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_what_cannot_be_read_is_refused(name, content, message, write, turns):
    with pytest.raises(UserError, match=message):
        turns(write(name, content))


def test_unpacked_size_is_limited(write, turns, tmp_path, monkeypatch):
    for module in "source", "discovery":
        monkeypatch.setattr(f"chinwag.core.{module}.MAX_BYTES", 1000)
    with pytest.raises(UserError, match="over 1,000 bytes"):
        turns(write("a.gz", gzip.compress(PAIR.encode() * 100)))
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in "ab":
            archive.writestr(name, PAIR * 30)
    with pytest.raises(UserError, match="unpacks to over 1,000 bytes"):
        turns(tmp_path / "a.zip")


def test_the_summary_accounts_for_everything_and_is_only_text(write, run):
    talks = [["Hi\x1b[2J", " ", "Mail a@example.com", "No"], ["alone"]]
    path = write("a\x1b.jsonl", "\n".join(json.dumps({"turns": talk}) for talk in talks))
    status, out, _ = run(path)
    assert status == 0 and "\x1b" not in out
    for line in [
        "In all: 1 conversation, 3 turns, 2 to learn as replies",
        "Characters in a turn: median 5, at most 12",
        "Skipped empty turns: 1",
        "Skipped conversations of fewer than two turns: 1",
        "Masked: 1 <email>",
        "  B: Mail <email>",
    ]:
        assert line in out.splitlines()


def test_a_dump_reads_back_as_the_same_corpus(samples, write, load, run):
    path = samples / "whatsapp.txt"
    _, out, err = run(path, "--dump", "--speaker", "Bo")
    assert json.loads(out.splitlines()[1]) == {"turns": ["Who fed the cat?", "I did, at noon."]}
    assert load(write("dump.jsonl", out)).conversations == load(path, speaker="Bo").conversations
    assert "Skipped service messages: 1" in err


def test_flags_reach_the_readers(write, run):
    path = write("a.dat", "café\ta@example.com\nyes\n".encode("cp1252"))
    _, out, _ = run(path, "--dump", "--format", "text", "--encoding", "cp1252", "--no-mask")
    assert out == '{"turns": ["café a@example.com", "yes"]}\n'


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt"], "There is no file or folder missing.txt"),
        (["--format", "watsapp"], "Did you mean 'whatsapp'?"),
        (["--encoding", "base64"], "Unknown --encoding"),
        (["--gap", "0"], "--gap is a number of minutes above 0"),
        (["--chat", "Bo"], "leave out --chat"),
    ],
)
def test_mistakes_exit_with_2(arguments, message, write, run):
    status, out, err = run(write("a.jsonl", PAIR), *arguments)
    assert (status, out) == (2, "") and message in err


def test_the_reader_in_the_manual_works(write, run):
    manual = (Path(__file__).parents[2] / "docs/data.md").read_text("utf-8")
    plugin = write("arrows.py", re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
    _, out, _ = run(write("a.txt", "Hi => Mail a@example.com\n"), "--dump", "--plugin", plugin)
    assert out == '{"turns": ["Hi", "Mail <email>"]}\n'


def test_the_command_imports_nothing_heavy():
    code = "import sys, chinwag.trainers.data, chinwag.plugins.readers; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, check=True, text=True
    )
    assert not {"pydantic", "torch", "yaml", "chinwag.core.corpus"} & set(loaded.stdout.split())
