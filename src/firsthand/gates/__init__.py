"""The gates: every refusal and warning that firsthand gives.

A gate is a file with one function, `judge(event, world) -> Finding | None`, and a row in `config/gates.py`. The event
says what the agent is about to do. The world answers questions about files, records and runs, and may answer that it
does not know. A gate reads nothing else and writes nothing, so the same function serves a live hook, a hook whose
ledger is broken, `audit`'s replay of a transcript, and a test.

`judging.judge` asks the gates in the table's order and applies each one's mode. Acting on the result is the engine's
job: it records the objection, spends the user's allowance, and answers the host.
"""
