"""Code that runs inside the project's interpreter, which may lack firsthand and be as old as Python 3.9.

These files are copied to a private folder under another package name, so they import only each other and the
standard library, and little of that: each process of a watched run pays for it.
"""
