"""opencode: a plugin with native tools."""
