"""The fixtures hold the same two conversations in every format."""

import gzip
import json
import random
import re

import pytest

from chinwag.core import UserError

TALK = [
    ["Is the café open?", 'Yes, until 9; bring "Zoë" too.', "Shall we walk?", "No, it's raining."],
    ["Who fed the cat?", "I did, at noon."],
]
PAIRS = [talk[start : start + 2] for talk in TALK for start in range(0, len(talk), 2)]
FORMATS = {
    "chatterbot.yml": "chatterbot",
    "convokit/utterances.jsonl": "convokit",
    "dailydialog.txt": "dailydialog",
    "fbdialog.txt": "fbdialog",
    "lccc.json": "lccc",
    "log.csv": "csv",
    "messages.csv": "csv",
    "native.jsonl": "jsonl",
    "openai.jsonl": "openai",
    "pairs.csv": "csv",
    "pairs.tsv": "csv",
    "parlai.txt": "parlai",
    "plain.txt": "text",
    "script.txt": "text",
    "sharegpt.json": "sharegpt",
    "telegram.json": "telegram",
    "whatsapp.txt": "whatsapp",
}
SAVED = {
    "as is": str.encode,
    "Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "blank lines": lambda text: f"\n\n{text}\n \n".encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("name", FORMATS)
def test_content_decides_the_format_however_the_file_is_saved(name, samples, write, load):
    text = (samples / name).read_text("utf-8")
    for how, save in SAVED.items():
        corpus = load(write("export", save(text)))
        found = [list(each.turns) for each in corpus.conversations]
        assert found == (PAIRS if name.startswith("pairs") else TALK), how
        assert f" as {FORMATS[name]}: " in corpus.summary()


@pytest.mark.parametrize("name", FORMATS)
def test_a_legacy_encoding_is_asked_for_and_then_read(name, samples, write, turns):
    path = write(name, (samples / name).read_text("utf-8").encode("cp1252"))
    with pytest.raises(UserError, match=rf"{name}, line \d+: .*--encoding"):
        turns(path)
    assert turns(path, encoding="cp1252") == turns(samples / name)


@pytest.mark.parametrize("name", FORMATS)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(name, samples, write, turns):
    generator = random.Random(name)
    pieces = re.findall(r"\w+|\W", (samples / name).read_text("utf-8"))
    for _ in range(40):
        damaged = list(pieces)
        for _ in range(generator.randint(1, 3)):
            other = generator.choice([*pieces, "", "null", "[]", "{}", "0", "9999", "\0"])
            damaged[generator.randrange(len(damaged))] = other
        try:
            found = turns(write(name, "".join(damaged)), format=FORMATS[name])
        except UserError as error:
            assert name in str(error)
        else:
            assert all(len(talk) > 1 and all(talk) for talk in found)


@pytest.mark.parametrize(
    ("folder", "expected"), [("cornell", TALK), ("convokit", TALK), ("parallel", PAIRS)]
)
def test_a_corpus_of_several_files_is_read_once_however_it_is_named(
    folder, expected, samples, turns
):
    files = sorted((samples / folder).iterdir())
    for paths in [samples / folder], files, files[::-1], files[:1], files[-1:]:
        assert turns(*paths) == expected


def test_half_a_corpus_is_refused(samples, write, turns):
    lines = write("movie_lines.txt", (samples / "cornell/movie_lines.txt").read_bytes())
    with pytest.raises(UserError, match=r"also needs movie_conversations\.txt"):
        turns(lines)
    write("a.post", "one\ntwo\n")
    with pytest.raises(UserError, match=r"a\.post, line 2: a\.response has ended"):
        turns(write("a.response", "uno\n"))


def test_spaces_between_chinese_words_go(write, turns):
    write("w_response", "我 有 iPhone 15 了\n")
    assert turns(write("w_post", "今天 天气 很 好 ！\n")) == [["今天天气很好！", "我有iPhone 15了"]]
    assert turns(write("l.jsonl", '["你 是 谁", "是 我"]\n["好 吗", "好"]\n')) == [
        ["你是谁", "是我"],
        ["好吗", "好"],
    ]


def test_yaml_turns_are_text_whatever_they_look_like(write, load):
    text = "categories: [odd]\nconversations:\n- - no\n  - 007\n  - Careful: hot\n"
    (talk,) = load(write("c.yml", text)).conversations
    assert (talk.turns, talk.topic) == (("no", "007", "Careful: hot"), "odd")


def test_openai_parts_tools_and_weights(write, load):
    messages = [
        {"role": "user", "content": [{"type": "image_url"}, {"type": "text", "text": "This?"}]},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "tool", "content": "{}"},
        {"role": "assistant", "content": "A dog.", "weight": 0},
        {"role": "user", "content": "No."},
    ]
    found = load(write("o.jsonl", f"{json.dumps(messages)}\n" * 2)).conversations
    assert [(c.turns, c.learn) for c in found] == [
        (("This?", "A dog.", "No."), (False, False, True))
    ] * 2


def test_parlai_escapes_and_silence(write, turns):
    text = (
        "text:your persona: i ski.\\n__SILENCE__\tlabels:a__PIPE__b|other\ntext:c\\nd\tlabels:e\n"
    )
    assert turns(write("p.txt", text)) == [["a|b", "c d", "e"]]


@pytest.mark.parametrize(
    "text",
    [
        'My pairs\n\n QUESTION ; Answer \nHi, you;"a ""b""\nc"\n;\nQUESTION ; Answer \n',
        'sep=|\nid|Reply|Prompt|\n1|"a ""b"" c"|Hi, you|\n',
        '"Hi, you","a ""b"" c"\n',
        'Hi, you\ta "b" c\n',
        'Dialogue ID,Turn,Author,Message\n7,2,Bo,"a ""b"" c"\n,1,Ann,"Hi, you"\n',
        'speaker,text\nAnn,"Hi,"\nANN,you\nBo,"a ""b"" c"\n',
        'Date;Time;From;Text\n2 Jan 2024;12:01 AM;Bo;a "b" c\n1 Jan 2024;11:59 PM;Ann;Hi, you\n',
        'time,user,text\n45300.1,Cy,old\n45304.875,Ann,"Hi, you"\n45304.876,Bo,a "b" c\n',
    ],
)
def test_tables_as_spreadsheets_save_them(text, write, turns):
    assert turns(write("t.csv", text)) == [["Hi, you", 'a "b" c']]


def test_a_quote_in_a_scripts_tsv_swallows_no_rows(write, turns):
    assert turns(write("t.tsv", '"Hi\tyo\nbye\tnow"\n')) == [['"Hi', "yo"], ["bye", 'now"']]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "prompt,response\na,b\nc,well, d\n", "line 3: this row has 3 cells"),
        ("t.csv", 'prompt,response\n"a,b\nc,d\n', "line 2: this row cannot be read"),
        ("t.csv", "conversation,speaker\n1,Ann\n", "line 1: cannot tell what the columns are"),
        ("t.csv", "Ann,hi\nBo,yo\nAnn,so\nBo,no\n", "line 1: cannot tell what the columns are"),
        ("t.csv", "time,speaker,text\nsoon,Ann,hi\n", "line 2: 'soon' is not a date"),
        ("n.jsonl", '{"turns": ["a", "b"]}\n\n{"turns": ["a"\n', "line 3: this is not valid JSON"),
        ("n.jsonl", '{"turns": ["a", "b"]}\n{"turns": "ab"}\n', "line 2: expected a conversation"),
        (
            "n.json",
            '[\n{"turns": ["a", "b"]},\n{"turns": [[]]}]',
            "line 3: a turn must be a string",
        ),
        ("n.json", '[\n{"turns": ["a", "b"]},\n', "line 2: the file ends before its list"),
        ("n.jsonl", '{"turns": ["a", "b"], "learn": [true]}', 'line 1: "learn" must list'),
        ("n.jsonl", '{"other": 1}\n{"other": 2}\n', "line 1: expected JSON with conversations"),
        ("c.yml", "conversations:\n- - a\n\t- b\n", "line 3: this is not valid YAML"),
        ("c.yml", "conversations:\n- - a\n  - [b]\n", "line 3: a turn must be text"),
        ("log.txt", "21:05 <ann> hi\n21:06 <bo> yo\n", "format was not recognised"),
        ("vectors.txt", "a 0.12 0.34\nb 0.56 0.78\n", "format was not recognised"),
        ("labels.txt", "3 4 2 2\n1 1 3\n", "format was not recognised"),
        ("messages.html", "<!DOCTYPE html>\n<html>\n", "format set to JSON"),
        ("book.xlsx", b"PK\3\4" + bytes(40), "Save the sheet as CSV"),
    ],
)
def test_faults_are_named_with_their_line(name, text, message, write, turns):
    with pytest.raises(UserError, match=f"{name}.*{message}"):
        turns(write(name, text))


def test_public_samples(shared, turns, load):
    formats = shared / "formats"
    assert turns(formats / "parlai/parlai_format.txt") == turns(
        formats / "parlai/fbdialog_format.txt"
    )
    counts = {"cornell": 622, "convokit": 40, "lccc": 1400, "sharegpt": 50, "openai": 3}
    assert {name: len(turns(formats / name)) for name in counts} == counts
    assert len(turns(shared / "zh_weibo/stc_weibo_train_post")) == 1000
    assert len(turns(formats / "telegram")) == 5
    for path in formats.glob("whatsapp/*/*android.txt"):
        (talk,) = turns(path, gap=1e6)
        assert not re.search(r"<(?!url>)|null|\.vcf", " ".join(talk))
