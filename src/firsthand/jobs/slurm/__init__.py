"""Jobs that Slurm queues. `client.SlurmJobs` is the way in.

Their folders are on a file system that the nodes share, so nothing here takes a lock: `mkdir`, `symlink` and `rename`
are atomic there. Beside the usual records, a job has:

owner           a link to the Slurm id of its batch job
submitted.json  when sbatch answered
claim/          made by the one supervisor that may run the command
node.json       where it runs, and on which GPUs
slurm.log       what Slurm and the supervisor said, apart from the command's output
verdict.json    how Slurm said that it ended, kept for when Slurm has forgotten; result.json overrules it
"""

from firsthand.jobs.folder import Folder

# Each `--env` travels inside a numbered variable, where it can affect neither sbatch nor the supervisor.
VARIABLE_PREFIX = "FIRSTHAND_JOB_ENV_"


class SharedFolder(Folder):
    lockable = False
