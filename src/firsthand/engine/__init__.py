"""Host-neutral events in, decisions out."""

from firsthand.engine.core import Engine
from firsthand.engine.tools import TOOLS, Tool

__all__ = ["TOOLS", "Engine", "Tool"]
