"""Jobs on a machine that the user's own `ssh` reaches. `client.SshJobs` is the way in."""
