"""The changes that no passing run has followed."""

MOST_PATHS = 2000
Place = tuple[str, int]  # a transcript's file, and a line of it


class Unproven:
    def __init__(self) -> None:
        self.in_turn: dict[str, Place] = {}
        self.uncommitted: dict[str, Place] = {}
        self._proven: tuple[dict[str, Place], dict[str, Place]] = ({}, {})

    def change(self, path: str, at: Place) -> None:
        for files in (self.in_turn, self.uncommitted):
            if len(files) < MOST_PATHS or path in files:
                files[path] = at

    def forget(self, path: str) -> None:
        for files in (self.in_turn, self.uncommitted, *self._proven):
            files.pop(path, None)

    def run(self, verdict: str) -> None:
        """As on the live path, the latest run decides."""
        for files, proven in zip((self.in_turn, self.uncommitted), self._proven, strict=True):
            source, target = (files, proven) if verdict == "green" else (proven, files)
            if verdict in ("green", "red"):
                target.update({path: at for path, at in source.items() if len(target) < MOST_PATHS} | target)
                source.clear()

    def take(self, committing: bool) -> dict[str, Place]:
        files = self.uncommitted if committing else self.in_turn
        taken = dict(files)
        files.clear()
        self._proven[committing].clear()
        return taken
