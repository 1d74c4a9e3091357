"""Running old or altered code in a private copy of the project, with proof that the copy's code was what ran."""
