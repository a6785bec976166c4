"""The tables that the bot adds to its conversation store."""

from chinwag.core.paths import data_dir
from chinwag.core.store import Store

_TABLES = (
    # What still needs an answer (`text`), and what still needs sending (`answer`).
    """inbox (id INTEGER PRIMARY KEY AUTOINCREMENT, chat INTEGER NOT NULL, topic INTEGER,
        sender INTEGER, quote INTEGER, text TEXT, answer TEXT, tries INTEGER NOT NULL DEFAULT 0)""",
    "updates (id INTEGER PRIMARY KEY, at REAL NOT NULL)",
    "notices (chat INTEGER, kind TEXT, at REAL NOT NULL, PRIMARY KEY (chat, kind))",
    "migrations (old INTEGER PRIMARY KEY, new INTEGER NOT NULL UNIQUE)",
    "invites (hash TEXT PRIMARY KEY, expires REAL NOT NULL)",
    "guests (id INTEGER PRIMARY KEY, name TEXT NOT NULL, at REAL NOT NULL)",
    "bot (id INTEGER PRIMARY KEY, username TEXT NOT NULL)",
)


def open_store(token: str) -> Store:
    """Each bot has a file of its own, which outlives a change of token."""
    schema = [f"CREATE TABLE IF NOT EXISTS {table}" for table in _TABLES]
    schema.append("CREATE INDEX IF NOT EXISTS inbox_by_chat ON inbox (chat, id)")
    return Store(data_dir() / f"telegram-{token.partition(':')[0]}.db", schema)
