"""The resident process: an MCP server on stdio that carries the agent's tools and the host's hooks."""

from firsthand.mcp.stdio import serve

__all__ = ["serve"]
