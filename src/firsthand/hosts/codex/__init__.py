"""Codex: command hooks and an MCP server."""
