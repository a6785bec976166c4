"""The prompt, on a real pseudo-terminal."""

import io
import os
from pathlib import Path

import pexpect
import pytest
from serving.harness import PATIENCE, WITH_FAKE, heard, until

UP = "\x1b[A"


class Terminal(pexpect.spawn):
    def __init__(self, *arguments):
        env = {k: v for k, v in os.environ.items() if k != "NO_COLOR"} | {"TERM": "xterm-256color"}
        command, *rest = [*WITH_FAKE, *arguments]
        super().__init__(command, rest, PATIENCE, env=env, encoding="utf-8", dimensions=(40, 100))
        self.logfile_read = io.StringIO()
        self.delaybeforesend = None
        self.expect_exact("you>")

    def type(self, keys, *expected):
        self.send(keys)
        for text in expected:
            self.expect_exact(text)

    def ending(self):
        self.expect(pexpect.EOF)
        assert "Traceback" not in self.logfile_read.getvalue()
        return self.wait()

    def leave(self):
        self.sendeof()
        return self.ending()


@pytest.fixture
def terminal():
    opened = []
    yield lambda *arguments: opened.append(Terminal(*arguments)) or opened[-1]
    for each in opened:
        each.close(force=True)


def test_a_chat_with_history_completion_and_help_leaves_nothing_on_disk(terminal, home):
    chat = terminal()
    chat.type("hello\r", "re[1]: hello", "you>", "\x1b[?25h")
    chat.type(f"{UP}\r", "re[3]: hello")
    chat.type("/ret\t", "Give another reply")
    chat.type("\x15/set tempera\t", "0.8")
    chat.type("\x15/help\r", "/why", "/set", "Ctrl-C")
    chat.type("half a thought\x03", "you>")
    chat.type("/undo\r", "Took back: hello")
    assert chat.leave() == 0
    assert heard() == ["hello", "hello"]
    assert not home.exists()


def test_the_prompt_is_ready_and_keeps_what_is_typed_while_the_model_loads(terminal):
    Path("hold-load").touch()
    chat = terminal()
    chat.type("/help\r", "/retry")
    chat.type("first\r", "Ctrl-C cancels", "\r")
    chat.type("second\r\x04")
    Path("hold-load").unlink()
    chat.type("", "\x1b[K", "re[1]: first", "re[3]: second")
    assert chat.ending() == 0


def test_leaving_does_not_wait_for_the_model(terminal):
    Path("hold-load").touch()
    chat = terminal()
    chat.type("/quit\r")
    assert chat.ending() == 0


@pytest.mark.parametrize("keys", ["", "hello\r"])
def test_a_model_that_fails_to_load_ends_the_program(terminal, keys):
    Path("hold-load").touch()
    chat = terminal("--model", "missing")
    chat.type(keys, "Ctrl-C cancels" if keys else "")
    Path("hold-load").unlink()
    chat.expect_exact("chinwag: There is no model called missing.")
    assert chat.ending() == 2


def test_ctrl_c_cancels_a_reply_and_the_chat_goes_on(terminal):
    Path("hold-reply").touch()
    chat = terminal()
    chat.type("slow\r")
    until(heard)
    chat.type("\x03", "Cancelled.")
    chat.type("boom\r", "The model failed: RuntimeError")
    chat.type("next\r", "re[1]: next")
    assert chat.leave() == 0


def test_why_colours_the_attended_words_and_text_stays_text(terminal):
    chat = terminal()
    chat.type("escape\r", r"\x1b[2J[bold]<b>hi</b>[/bold]\x07")
    chat.type("/why\r", r"\x1b[2J[bold]<b>hi</b>[/bold]\x07", "#7: film, 电影")
    chat.expect(r"48;5;\d+mescape")
    chat.type("", "Runners-up", "second thought")
    chat.type("[/red] 你好\r/why\r", "Topic", "[/red] 50% · 你好 33%")
    chat.type("/history\r", r"bot: \x1b[2J")
    assert chat.leave() == 0
    assert "\x1b[2J" not in chat.logfile_read.getvalue()


def test_a_named_conversation_comes_back_with_its_input_history(terminal):
    chat = terminal("--conversation", "work")
    chat.type("remember me\r", "re[1]: remember me")
    assert chat.leave() == 0
    chat = terminal("--conversation", "work")
    assert "bot: re[1]: remember me" in chat.before
    chat.type(UP, "remember me")
    chat.type("\r", "re[3]: remember me")
    assert chat.leave() == 0
