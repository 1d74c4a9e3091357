"""A program's arguments: words whose value may be unknown, and the options among them."""
