"""Time and memory of loading a large JSONL corpus: `python benchmarks/reading.py [PAIRS]`."""

import json
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

from chinwag.core import Registry
from chinwag.core.corpus import load_corpus


def main(pairs: int = 1_100_000) -> None:
    generator = random.Random(0)
    words = ["".join(generator.choices("etaoinshrdlu", k=2 + n % 6)) for n in range(5000)]
    words += ["café", "2024", "15", "ann@example.com", "202-555-0143"] * 4

    def turn() -> str:
        return " ".join(generator.choices(words, k=generator.randint(4, 18))) + "."

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pairs.jsonl")
        with path.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps({"turns": [turn(), turn()]}) + "\n" for _ in range(pairs))
        start = time.perf_counter()
        corpus = load_corpus([path], Registry())
        seconds = time.perf_counter() - start
        size = path.stat().st_size / 1e6
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
    print(
        f"{len(corpus.conversations):,} pairs, {size:.0f} MB: {seconds:.1f} s, peak {peak:.0f} MB"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
