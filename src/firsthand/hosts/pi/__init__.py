"""pi: an extension with native tools."""
