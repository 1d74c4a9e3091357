"""One package per host: its payloads in, its replies out, and its installation."""

HOSTS = ("claude", "pi", "codex", "gemini", "opencode", "dsh", "copilot")
