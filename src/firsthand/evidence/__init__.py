"""Tree fingerprints, and the runs that count as evidence."""
