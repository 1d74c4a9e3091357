"""The evidence behind a piece of work, for whoever reviews it."""
