"""dsh: a plugin with native tools, loaded from the user's patch file."""
