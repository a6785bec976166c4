"""Chat exports, and how a log becomes conversations."""

import random
import zipfile

import pytest

from chinwag.core import UserError


def message(id, who, text, minute=0, **more):
    when = str(1_700_000_000 + 60 * minute)
    entry = {"id": id, "type": "message", "date_unixtime": when, "text": text}
    return entry | {"from": who, "from_id": f"user{who}"} | more


def chat(*messages, name="Bo", type="personal_chat", id=1):
    return {"name": name, "type": type, "id": id, "messages": messages}


def test_runs_are_joined_and_a_silence_starts_afresh(write, turns):
    said = [
        ("A", "one", 0),
        ("A", "two", 1),
        ("B", "three", 2),
        ("B", "four", 300),
        ("A", "5", 301),
    ]
    path = write("result.json", chat(*(message(n, *each) for n, each in enumerate(said))))
    assert turns(path) == [["one two", "three"], ["four", "5"]]
    assert turns(path, gap=600) == [["one two", "three four", "5"]]


def test_reply_links_and_topics_are_followed_in_a_group(write, turns):
    group = chat(
        message(1, "A", "pizza?"),
        message(2, "B", "yes"),
        message(3, "C", "not again", reply_to_message_id=1),
        message(4, "A", "about that", reply_to_message_id=-5),
        {"id": 5, "type": "service", "action": "topic_created", "text": ""},
        message(6, "B", "rent is due", reply_to_message_id=5),
        message(7, "C", "about what?"),
        message(8, "A", "paid", reply_to_message_id=5),
        type="private_supergroup",
    )
    assert turns(write("result.json", group)) == [
        ["pizza?", "yes"],
        ["pizza?", "not again"],
        ["about that", "about what?"],
        ["rent is due", "paid"],
    ]


def test_every_reply_in_a_group_is_learnt_once_after_its_parent(write, load):
    generator = random.Random(0)
    parents = {n: generator.randrange(max(0, n - 9), n) for n in range(1, 300)}
    entries = [message(n, n + 1, f"m{n}", reply_to_message_id=parents.get(n)) for n in range(300)]
    learnt = [
        (each.turns[n - 1], each.turns[n])
        for each in load(write("result.json", chat(*entries))).conversations
        for n in range(1, len(each.turns))
        if each.learn is None or each.learn[n]
    ]
    assert sorted(learnt) == sorted((f"m{parent}", f"m{n}") for n, parent in parents.items())


def test_an_account_gives_only_what_people_said_to_each_other(write, load, turns):
    two = message(1, "A", "secret"), message(2, "B", "secret")
    kinds = "saved_messages", "verification_codes", "public_channel"
    friend = chat(
        message(1, "A", ["Look ", {"type": "bold", "text": "he"}, "re"]),
        message(2, "B", "secret", forwarded_from=None),
        message(3, "B", "", photo="photos/1.jpg"),
        message(4, "Telegram", "secret", from_id=777000),
        {"id": 5, "date": "2023-11-14T22:14:00", "from": None, "from_id": 9, "text": "Nice"},
    )
    club = chat(message(1, "A", "Hi"), message(2, "C", "Bye"), name="Book Club", id=7)
    private = [*(chat(*two, type=kind) for kind in kinds), chat(*two, id=777000)]
    path = write(
        "result.json", {"chats": {"list": [*private, friend]}, "left_chats": {"list": [club]}}
    )
    assert turns(path) == [["Look here", "Nice"], ["Hi", "Bye"]]
    assert "Skipped forwarded messages: 1" in load(path).summary()
    assert turns(path, chats=("book club",)) == turns(path, chats=("7",)) == [["Hi", "Bye"]]
    with pytest.raises(UserError, match=r"No chat is called 'Club'.*'Book Club'"):
        turns(path, chats=("Bo", "Club"))


def test_a_speaker_is_chosen_by_name_or_id(samples, write, load):
    found = load(samples / "whatsapp.txt", speaker="ann").conversations
    assert [each.learn for each in found] == [(False, False, True, False)]
    with pytest.raises(UserError, match=r"No speaker is called 'Anne'.*'Ann', 'Bo'"):
        load(samples / "whatsapp.txt", speaker="Anne")
    with pytest.raises(UserError, match="names no speakers"):
        load(samples / "native.jsonl", speaker="Ann")
    mixed = load(samples / "whatsapp.txt", samples / "native.jsonl", speaker="Ann")
    assert "native.jsonl names no speakers: all of it is learnt" in mixed.summary()
    twins = write("t.json", chat(message(1, "Al", "a"), message(2, "Al", "b", from_id="user2")))
    with pytest.raises(UserError, match=r"2 people are called 'Al'.*user2"):
        load(twins, speaker="Al")
    assert load(twins, speaker="user2").conversations[0].turns == ("a", "b")


def test_a_secret_spread_over_messages_is_masked(write, load, turns):
    said = [("A", "the PIN is"), ("A", "4815"), ("B", "and the code?"), ("A", "162342")]
    said += [("B", "how much?"), ("A", "162342")]
    path = write("r.json", chat(*(message(n, *each) for n, each in enumerate(said))))
    assert turns(path) == [["the PIN is <code>", "and the code?", "<code>", "how much?", "162342"]]
    assert "Masked: 2 <code>" in load(path).summary()
    assert turns(path, mask=False)[0][:3] == ["the PIN is 4815", "and the code?", "162342"]


@pytest.mark.parametrize(
    ("layout", "am", "pm"),
    [
        ("{m}/{d}/24, {h}:{min}\u202f{half} - ", "AM", "PM"),
        ("{d:02}.{m:02}.24, {H}:{min} - ", "", ""),
        ("{d}/{m}/2024, {h}:{min} {half} - ", "a.\u00a0m.", "p.\u00a0m."),
        ("2024-{m:02}-{d:02}, {h}:{min} {half} - ", "a.m.", "p.m."),
        ("{d:02}/{m:02}/24 {H}.{min} - ", "", ""),
        ("{d}.{m}.2024 klo {H}.{min} - ", "", ""),
        ("{H}:{min}, {d}/{m}/2024 - ", "", ""),
        ("2024-{m:02}-{d:02}, {H} h {min} - ", "", ""),
        ("2024. {m}. {d}. {half} {h}:{min} - ", "오전", "오후"),
        ("{d}.{m}.2024 {half} {h}:{min} - ", "ÖÖ", "ÖS"),
        ("[{d:02}/{m:02}/2024, {H}:{min}:09] ", "", ""),
        ("[2024/{m}/{d} {half}{h}:{min}:09] ", "上午", "下午"),
        ("[{d}\u200f/{m}\u200f/٢٠٢٤، {h}:{min}:٠٩ {half}] ", "ص", "م"),
    ],
)
def test_whatsapp_in_any_locale(layout, am, pm, write, turns):
    """Day and month are both under 13, and talks cross noon and midnight."""
    times = [(1, 11, 58), (1, 12, 10), (1, 23, 50), (2, 0, 10), (2, 9, 10), (2, 9, 11)]
    text = "".join(
        layout.format(d=day, m=2, H=hour, h=hour % 12 or 12, min=minute, half=(am, pm)[hour > 11])
        + f"{['Ann', 'Bo'][n % 2]}: m{n}\n"
        for n, (day, hour, minute) in enumerate(times)
    )
    assert turns(write("chat.txt", text)) == [["m0", "m1"], ["m2", "m3"], ["m4", "m5"]]


@pytest.mark.parametrize(
    ("header", "lines"),
    [
        (
            "13/01/2024, 21:05 - ",
            [
                '{}Ann changed the group name to "Plan: B"',
                "{}Ann: note: first\n\nsecond <This message was edited>",
                "{}Bo: <Multimedia omitido>",
                "{}Bo: Se eliminó este mensaje.",
                "{}Bo: null",
                "{}Bo: IMG-20240113-WA0001.jpg (file attached)\na caption",
                "{}Bo: <3",
            ],
        ),
        (
            "[13/01/2024, 21:05:09] ",
            [
                "{}Club: \u200eA notice in any language",
                "{}Ann: note: first\nsecond \u200e<bearbeitet>",
                "\u200e{}Bo: \u200eBild weggelassen",
                "\u200e{}Bo: plan.pdf • \u200e2 pages \u200edocument omitted",
                "\u200e{}Bo: a\ncaption \u200eimage omitted",
                "{}Bo: \u200f<3",
            ],
        ),
    ],
)
def test_whatsapp_placeholders_are_not_turns(header, lines, write, turns):
    text = "\n".join(line.format(header) for line in lines)
    assert turns(write("chat.txt", text)) == [["note: first second", "a caption <3"]]


def test_a_whatsapp_date_that_fits_no_order_is_named(write, turns):
    text = "13/01/24, 9:05 - A: a\n14/01/24, 9:05 - B: b\n01/15/24, 9:05 - A: c\n"
    with pytest.raises(UserError, match="line 3: '01/15/24, 9:05' does not fit"):
        turns(write("chat.txt", text))


def test_documents_sent_in_a_chat_are_not_trained_on(samples, tmp_path, write, load, turns):
    log = (samples / "whatsapp.txt").read_text("utf-8")
    with zipfile.ZipFile(tmp_path / "chat.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_chat.txt", log + "14/01/2024, 21:09 - Bo: my list.txt (file attached)\n")
        archive.writestr("my list.txt", "eggs\nmilk\n")
        archive.writestr("IMG-1.jpg", bytes(100))
        archive.writestr("__MACOSX/._chat.txt", "a\nb\n")
    assert turns(tmp_path / "chat.zip") == turns(samples / "whatsapp.txt")
    assert "IMG-1.jpg, my list.txt" in load(tmp_path / "chat.zip").summary()
    write("export/files/list.txt", "eggs\nmilk\n")
    write(
        "export/result.json",
        chat(message(1, "A", "a", file="files/list.txt"), message(2, "B", "b")),
    )
    assert turns(tmp_path / "export") == [["a", "b"]]
