"""One package per host: its payloads in, its replies out, and its installation."""
