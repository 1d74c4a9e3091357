"""dsh: a plugin with native tools, loaded from the user's patch file."""

PATCH, PLUGIN, PROJECTS = "cordis.patch.yml", "firsthand.mjs", "firsthand.projects"  # our files in its home folder
