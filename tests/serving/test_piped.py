import random
import signal
import subprocess
import sys

import pytest
from serving.harness import PATIENCE, WITH_FAKE, run, stored_bytes


def test_lines_are_one_conversation_and_leave_nothing_on_disk(home):
    status, out, err = run(stdin="\ufeffhello\r\n\n \t\n你是谁\nlast", LC_ALL="C")
    assert (status, out, err) == (0, "re[1]: hello\nre[3]: 你是谁\nre[5]: last\n", "")
    assert not home.exists()


def test_any_line_gets_exactly_one_harmless_line():
    rng = random.Random(0)
    pool = [b"/help", b"/why", b"/history", b"/set", b"/nope", b"/undo", b"lines", b"escape"]
    pool += [
        b"\xff\xfe",
        b"a\0b",
        b"x" * 20_000,
        "a\u2028b\x85c\x0bd".encode(),
        b"\x1b]0;title\x07",
    ]
    lines = pool + rng.choices(pool, k=60)
    status, out, err = run("chat", stdin=b"\n".join(lines))
    assert status == 0
    assert len(out.splitlines()) == len(lines)
    assert all(line.strip() and line.isprintable() for line in out.splitlines())
    assert "line 5: Unknown command /nope" in err


def test_a_model_failure_keeps_the_lines_in_step_and_sets_the_status():
    status, out, _ = run(stdin="boom\nhi\n")
    assert (status, out.splitlines()[1:]) == (1, ["re[1]: hi"])


def test_a_named_conversation_resumes_until_it_is_forgotten(home):
    assert run("--conversation", "a", stdin="zebra\n")[1] == "re[1]: zebra\n"
    assert run("--conversation", "b", stdin="other\n")[1] == "re[1]: other\n"
    out = run("--conversation", "a", stdin="two\n/forget\n")[1]
    assert out.startswith("re[3]: two\n")
    assert b"zebra" not in stored_bytes(home) and b"other" in stored_bytes(home)


def test_a_seed_fixes_the_replies():
    first, again, other = (run("--seed", seed, stdin="seed\n")[1] for seed in "112")
    assert first == again != other


def test_flags_beat_variables_which_beat_the_file(tmp_path):
    settings = "chinwag = 1\n[chat]\nmodel = 'file'\n[decoding]\ntemperature = 2\ntop_k = 3"
    (tmp_path / "config.toml").write_text(settings)
    variables = {"CHINWAG_CHAT__MODEL": "variable", "CHINWAG_DECODING__TOP_K": "4"}
    lines = "/model\ntemperature\n/set top_k\n"
    _, out, err = run("--model", "flag", stdin=lines, **variables)
    assert out == "The model is flag.\n2.0\ntop_k = 4\n"
    assert "config.toml" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--model", "missing"], "no model called missing"),
        (["--conversation", ""], "needs a name"),
        (["serve", "telegramm"], "Did you mean 'telegram'?"),
    ],
)
def test_a_mistake_ends_with_status_2(arguments, cause):
    status, out, err = run(*arguments)
    assert (status, out) == (2, "")
    assert cause in err and "Traceback" not in err


@pytest.mark.parametrize("arguments", [["chat"], ["serve", "terminal"]])
def test_each_reply_comes_before_the_next_line_and_a_signal_ends_the_wait(arguments):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*WITH_FAKE, *arguments], text=True, **pipes) as process:
        print("hi", file=process.stdin, flush=True)
        assert process.stdout.readline() == "re[1]: hi\n"
        process.send_signal(signal.SIGINT)
        process.wait(PATIENCE)
        assert "Traceback" not in process.stderr.read()


def test_nothing_heavy_is_imported_for_help_or_before_the_prompt():
    script = """import sys
import chinwag.adapters.serve, chinwag.adapters.telegram.command, chinwag.adapters.terminal.command
import chinwag.adapters.terminal.session, chinwag.adapters.terminal.repl
print(*{"pydantic", "torch", "numpy", "telegram", "rich"} & set(sys.modules), end="")"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b""
