"""The ledger's tables. Its version is the number of migrations applied; a released migration never changes."""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        # The timeline: refusals, overrides, declarations, ticks and changes that nobody declared.
        """CREATE TABLE events (id INTEGER PRIMARY KEY, at REAL NOT NULL, session TEXT NOT NULL, agent TEXT NOT NULL,
                                kind TEXT NOT NULL, data TEXT NOT NULL)""",
        # What holds now for one session or subagent. Both are empty for what holds for the whole project.
        """CREATE TABLE memory (id INTEGER PRIMARY KEY, at REAL NOT NULL, session TEXT NOT NULL, agent TEXT NOT NULL,
                                key TEXT NOT NULL, data TEXT NOT NULL, UNIQUE (session, agent, key))""",
        # Tool calls between their two hooks.
        """CREATE TABLE calls (id INTEGER PRIMARY KEY, at REAL NOT NULL, session TEXT NOT NULL, call_id TEXT NOT NULL,
                               data TEXT NOT NULL, UNIQUE (call_id, session))""",
        """CREATE TABLE runs (id INTEGER PRIMARY KEY, at REAL NOT NULL, runner TEXT NOT NULL, counts INTEGER NOT NULL,
                              data TEXT NOT NULL)""",
        "CREATE INDEX runs_by_runner ON runs (runner, counts, id)",
        """CREATE TABLE leases (id INTEGER PRIMARY KEY, at REAL NOT NULL, session TEXT NOT NULL, agent TEXT NOT NULL,
                                path TEXT NOT NULL, data TEXT NOT NULL, UNIQUE (session, agent, path))""",
        "CREATE TABLE snapshots (digest TEXT PRIMARY KEY, size INTEGER NOT NULL, used REAL NOT NULL)",
        "CREATE TABLE features (slug TEXT PRIMARY KEY, at REAL NOT NULL, waiting INTEGER NOT NULL, data TEXT NOT NULL)",
    ),
    (
        # Versions of uncommitted files; see `records/saved.py`. Users type these ids, so none is used twice.
        """CREATE TABLE saved (id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL, value BLOB NOT NULL,
                               committed BLOB NOT NULL, at REAL NOT NULL, digest TEXT NOT NULL, size INTEGER NOT NULL,
                               mode INTEGER NOT NULL, author TEXT NOT NULL, earlier TEXT NOT NULL,
                               is_return INTEGER NOT NULL, ended REAL NOT NULL, ended_by TEXT NOT NULL,
                               call INTEGER NOT NULL)""",
        "CREATE INDEX saved_by_path ON saved (path, ended)",
        "CREATE INDEX saved_by_end ON saved (ended, at)",
    ),
)

# The newest rows that each growing table keeps.
ROW_LIMITS = {"events": 200_000, "memory": 100_000, "calls": 2_000, "runs": 10_000, "leases": 20_000}
