"""Times training, replying, topics and start-up through the public commands and `Engine`.

    make bench
    make bench ARGS="--data cornell.jsonl.gz --only train"

Without --data it makes up a corpus with the turn lengths and vocabulary of film dialogue.
tomotopy is timed beside the Gibbs sampler if it is installed. Run nothing else meanwhile.
"""

import argparse
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pexpect

from chinwag.core import Engine, Registry
from chinwag.core.corpus import load_corpus
from chinwag.core.words import split_words

CHINWAG = str(Path(sys.executable).with_name("chinwag"))
WORDS_20K = ["--set", "tokenizer.use=words", "--set", "tokenizer.size=20000"]
HIDDEN_256 = ["--set", "model.hidden=256", "--set", "model.embedding=256"]
TRAININGS = {
    "vhcra-paper": (8, ["--recipe", "vhcra", "--size", "paper"]),
    "vhcra-paper-256": (25, ["--recipe", "vhcra", "--size", "paper", *HIDDEN_256]),
    "taja-paper": (8, ["--recipe", "taja", "--size", "paper", "--set", "topics.sweeps=5"]),
    "vhcra": (60, ["--recipe", "vhcra"]),
    "taja": (60, ["--recipe", "taja", "--set", "topics.sweeps=5"]),
    "chat": (40, ["--recipe", "chat", "--set", "topics.sweeps=5"]),
}
PROMPTS = [
    ["Hi!"],
    ["Do you have any pets?"],
    ["Hello.", "Hi, how are you?", "Tired. I have been at work all day and my laptop broke."],
    ["Seen any good films?", "Not lately. You?", "I saw Alien last night. It was terrifying."],
]

Rows = Iterator[tuple[str, str]]


def made_up_corpus(path: Path, conversations: int, turns: int | None = None) -> Path:
    random = np.random.default_rng(0)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    words = np.array(["".join(random.choice(letters, 3 + i % 6)) for i in range(30_000)])
    running = np.cumsum(1 / np.arange(3, len(words) + 3))
    with path.open("w") as file:
        for _ in range(conversations):
            lengths = 1 + random.geometric(1 / 12, turns or 1 + random.geometric(0.37))
            drawn = words[np.searchsorted(running, random.random(lengths.sum()) * running[-1])]
            texts = [" ".join(part) for part in np.split(drawn, np.cumsum(lengths)[:-1])]
            print(json.dumps({"turns": texts}), file=file)
    return path


def command(*words: object, typed: str = "") -> tuple[str, float, float]:
    """What it printed, its seconds and its peak memory in GB."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        child = subprocess.Popen(
            [CHINWAG, *map(str, words)], stdin=subprocess.PIPE, stdout=out, stderr=errors
        )
        assert child.stdin is not None
        child.stdin.write(typed.encode())
        child.stdin.close()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
        out.seek(0)
        errors.seek(0)
        if status:
            sys.exit(errors.read())
        return out.read(), seconds, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def trained(name: str, data: Path, folder: Path, steps: int) -> float:
    quick = ["--set", "train.validations=1", "--set", "train.validation_tokens=100"]
    arguments = [data, "--out", folder / name, "--steps", steps, *TRAININGS[name][1], *quick]
    return command("train", *arguments)[2]


def train(data: Path, folder: Path) -> Rows:
    for name, (steps, _) in TRAININGS.items():
        memory = trained(name, data, folder, steps)
        lines = (folder / name / "metrics.jsonl").read_text().splitlines()
        first, *_, last = [row for row in map(json.loads, lines) if "loss" in row]
        rate = (last["tokens"] - first["tokens"]) / (last["seconds"] - first["seconds"])
        yield f"Train {name}", f"{rate:,.0f} tokens/s, {memory:.1f} GB"


def reply(data: Path, folder: Path) -> Rows:
    for name, beam, steps in (("vhcra-paper", 5, 30), ("taja-paper", 10, 15)):
        if not (folder / name).exists():
            trained(name, data, folder, 1)
        options: dict[str, Any] = {"beam_size": beam, "min_tokens": steps, "max_tokens": steps}
        once = partial(Engine.load(folder / name).reply, PROMPTS[3], strategy="beam", **options)
        median = statistics.median(timed(once) for _ in range(15))
        yield f"One {name} reply, beam {beam}, {steps} steps", f"{median * 1e3:.0f} ms"

    engine = Engine.load()
    times = [timed(partial(engine.reply, PROMPTS[i % 4], seed=i)) for i in range(220)][20:]
    median, slow = np.percentile(times, [50, 95]) * 1e3
    yield "One reply of the bundled model", f"median {median:.0f} ms, p95 {slow:.0f} ms"
    long = [turn for _ in range(1000) for turn in PROMPTS[3]]
    for label, history in (("9", long[:9]), ("3,000", long)):
        median = np.median([timed(partial(engine.reply, history, seed=i)) for i in range(40)])
        yield f"The same after {label} turns", f"median {median * 1e3:.0f} ms"
    each = statistics.median(timed(lambda: engine.reply_batch(PROMPTS * 8)) for _ in range(9)) / 32
    yield "reply_batch of 32", f"{1 / each:.0f} replies/s, {np.mean(times) / each:.1f}x one by one"


def topics(data: Path, folder: Path) -> Rows:
    fit = partial(command, "topics", data, "--topics", 200, "--json", "--sweeps")
    fit(1)  # numba compiles once, and keeps the result
    (_, short, _), (printed, long, _) = fit(10), fit(110)
    rate = json.loads(printed)["tokens"] * 100 / (long - short)
    yield "Gibbs sweeps, 200 topics", f"{rate / 1e6:.1f}M tokens/s"
    if importlib.util.find_spec("tomotopy"):
        peer = importlib.import_module("tomotopy").LDAModel(k=200, min_cf=2, seed=0)
        for conversation in load_corpus([data], Registry()).conversations:
            for pair in pairwise(conversation.turns):
                if words := [word for word in split_words(" ".join(pair)) if word[0].isalnum()]:
                    peer.add_doc(words)
        peer.train(10, workers=2)
        rate = peer.num_words * 20 / timed(lambda: peer.train(20, workers=2))
        yield "tomotopy's LDA on 2 workers, the same pairs", f"{rate / 1e6:.1f}M tokens/s"


def start(data: Path, folder: Path) -> Rows:
    def prompt() -> float:
        began = time.perf_counter()
        with pexpect.spawn(CHINWAG, env=os.environ | {"PROMPT_TOOLKIT_NO_CPR": "1"}) as child:
            child.expect("you")
            return time.perf_counter() - began

    for label, measure in {
        "chinwag --help": lambda: command("--help")[1],
        "The terminal's prompt": prompt,
        "A piped first reply, to exit": lambda: command("chat", typed="Hi!\n")[1],
        "import torch alone": partial(
            timed, partial(subprocess.run, [sys.executable, "-c", "import torch"])
        ),
    }.items():
        yield label, f"{statistics.median(measure() for _ in range(5)):.2f} s"


def scale(data: Path, folder: Path) -> Rows:
    whole = made_up_corpus(folder / "pairs.jsonl", 1_100_000, turns=2)
    tenth = folder / "tenth.jsonl"
    with whole.open() as file:
        tenth.write_text("".join(islice(file, 110_000)))
    for label, corpus in (("110,000", tenth), ("1,100,000", whole)):
        arguments = [corpus, "--out", folder / label, "--recipe", "vhcra", "--steps", 1]
        _, seconds, memory = command("train", *arguments, *WORDS_20K)
        yield f"Prepare {label} pairs and take one step", f"{seconds:.0f} s, {memory:.1f} GB"


def main() -> None:
    parts = {part.__name__: part for part in (start, train, reply, topics, scale)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        data = options.data or made_up_corpus(folder / "corpus.jsonl", 64_000)
        print("| Work | Result |\n|---|---|")
        for part in options.only:
            for work, result in parts[part](data, folder):
                print(f"| {work} | {result} |", flush=True)


if __name__ == "__main__":
    main()
