"""Claude Code: hooks and an MCP server."""
