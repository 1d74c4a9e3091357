"""A file for each test runner or script launcher. `../model.py` explains the fields."""
