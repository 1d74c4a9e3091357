"""Both hooks of a call ask about the same command line, so the last few answers are kept."""

from functools import lru_cache

from firsthand.shell import explain

analyse = lru_cache(maxsize=8)(explain)
