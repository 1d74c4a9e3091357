"""Commands that outlive whoever started them, each under a supervisor that records the real outcome.

Every supervisor imports this file, so it stays empty. `local.Jobs` is the way in.
"""
