"""What installing shares across hosts. Hooks import none of it unless an agent writes to a settings file."""
