import re
import tomllib
from pathlib import Path

import pytest

from chinwag.adapters.telegram.options import TelegramOptions
from chinwag.core import Registry, UserError
from chinwag.core.decoding import Decoding
from chinwag.core.settings import ChatSettings, load_settings

CONFIG = Path(__file__).parents[2] / "config.toml"


def load(text):
    Path("config.toml").write_text(text)
    return load_settings(Registry())


def test_the_sample_file_works_as_it_is_and_changes_nothing():
    assert load(CONFIG.read_text()).values == {"chat": {}, "decoding": {}, "telegram": {}}


def test_the_sample_file_lists_every_setting_with_its_default():
    text = re.sub(r"(?m)^# (\w+ = )", r"\1", CONFIG.read_text())
    listed, registry = tomllib.loads(text), Registry()
    schemas = {"chat": ChatSettings, "decoding": Decoding}
    schemas |= {name: registry.get("adapter", name).Options for name in ("terminal", "telegram")}
    for section, schema in schemas.items():
        values = listed.get(section, {})
        assert values.keys() == schema.model_fields.keys()
        defaults = schema().model_dump(exclude_none=True)
        assert {key: values[key] for key in defaults} == defaults
    assert load(text).chat.model == "runs/mine"


def test_another_tools_file_is_passed_over(capsys):
    assert load("[chat]\nnot even = toml").values == {}
    assert "Passed over config.toml" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("[telegram]\npubilc = true", "Did you mean 'public'"),
        ("[telgram]", "Did you mean 'telegram'"),
        ("temperature = 1", r"belongs under \[decoding\]"),
        ("[chat]\ncontext_turns = 0", "chat.context_turns"),
        ("[telegram]\ntoken = '1:a'", "TELEGRAM_BOT_TOKEN"),
        ("[telegram]\ngroups = [1001]", "negative"),
        ("[telegram]\nproxy = 'localhost:3128'", "whole address"),
    ],
)
def test_a_bad_setting_is_named(lines, cause):
    with pytest.raises(UserError, match=cause):
        load(f"chinwag = 1\n{lines}")


@pytest.mark.parametrize("text", ["[1, 2]", "1,2", "1 2"])
def test_a_variable_can_list_ids(monkeypatch, text):
    monkeypatch.setenv("CHINWAG_TELEGRAM__USERS", text)
    assert load("chinwag = 1").section("telegram", TelegramOptions).users == [1, 2]
