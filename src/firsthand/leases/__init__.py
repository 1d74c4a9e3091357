"""Who saw which lines of which file, and edits that land on those lines or not at all."""
