"""Where a user's state and caches live."""

import os
from pathlib import Path


def data_dir() -> Path:
    """`CHINWAG_HOME`, or the user's data directory. Made on first use, for its owner alone."""
    from platformdirs import user_data_path

    return _made(_home() or user_data_path("chinwag"))


def cache_dir() -> Path:
    from platformdirs import user_cache_path

    home = _home()
    return _made(_made(home) / "cache" if home else user_cache_path("chinwag"))


def _home() -> Path | None:
    home = os.environ.get("CHINWAG_HOME")
    return Path(home).expanduser() if home else None


def _made(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path
