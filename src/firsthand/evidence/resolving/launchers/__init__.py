"""One file for each program that starts commands which a project has written down."""
