"""Whether the tests test the change.

`files.Change` holds the old and the new contents of what the work changed. Two sorts of signal look at it:

- `signals/` only read. They are asked whenever a check's status is, so they serve the agent's own runs too.
- `experiments/` run tests: the check's own run under observation, and old or altered code in a private copy
  (`copies/`). They run in the check's job, and their record is all that a status reads of them.

Both answer with findings, or say what they left unchecked, and `assessment` puts the answers together. None of them
ever calls a change proven.
"""
