"""Everything that firsthand asks of git."""
