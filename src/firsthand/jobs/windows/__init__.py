"""What Windows does in its own way: detaching, holding a tree, waking, and giving cmd.exe a command.

Only `batch` and `script` can be imported elsewhere.
"""
