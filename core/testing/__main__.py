"""Print the toy corpus: `python -m chinwag.core.testing > toy.jsonl`."""

from chinwag.core.testing.toy import jsonl

if __name__ == "__main__":
    print(jsonl(), end="")
