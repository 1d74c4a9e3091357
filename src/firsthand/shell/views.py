def views(command: str) -> tuple[()]:
    return ()
