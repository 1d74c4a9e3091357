"""Gemini CLI: command hooks and an MCP server."""
