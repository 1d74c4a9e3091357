"""What existing tests ask for, before and after a change.

`pieces` cuts a test file into statements and table rows, and `pairing` finds what became of each. `edits` says whether
such a pair asks for something else, `loosening` whether it asks for less, and `mocks` what a new piece stands in for.
`goldens` does the same for expectations that are kept in files of their own.
"""
