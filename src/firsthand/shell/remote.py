"""The command line that `ssh`, `docker exec` and their like run somewhere else."""

import shlex
from typing import NamedTuple

from firsthand.argv.options import Options
from firsthand.argv.values import base_name
from firsthand.shell.analysis import Call

ENGINES = ("docker", "podman", "docker-compose", "podman-compose")
_SSH = "-BbcDEeFIiJLlmOoPpQRSWw="
_ENGINE = "-Hfpc= --host= --context= --file= --project-name= --project-directory= --profile= --env-file="
_CONTAINER = (
    "-euwvplhm= --env= --env-file= --user= --workdir= --index= --volume= --mount= --publish= --name= --network= --net= "
    "--entrypoint= --platform= --label= --link= --add-host= --pull= --gpus= --memory= --cpus= --volumes-from="
)
_KUBECTL = "-nc= --namespace= --container= --context= --kubeconfig="


class Remote(NamedTuple):
    place: str  # such as "host box" or "container db"
    command: str
    is_lasting: bool = True  # False for a container that is made for this command


def remote_of(call: Call, piped: str) -> Remote | None:
    program, args, given = base_name(call.argv[0]), call.argv[1:], call.stdin or piped
    if program == "ssh":
        found = _ssh(args, given)
    elif program in ENGINES:
        found = _container(args)
    elif program in ("kubectl", "oc"):
        found = _pod(args)
    else:
        return None
    if found and given and found.command != given:
        return found._replace(command=f"{found.command} <<< {shlex.quote(given)}")
    return found


def _ssh(args: tuple[str, ...], given: str) -> Remote | None:
    operands = Options(args, _SSH, in_order=True).operands
    if not operands:
        return None
    words = Options(operands[1:], _SSH, in_order=True).operands  # Options may follow the host too.
    return Remote(f"host {operands[0]}", " ".join(words) or given)


def _container(args: tuple[str, ...]) -> Remote | None:
    words = Options(args, _ENGINE, in_order=True).operands
    if words[:1] in (["compose"], ["container"]):
        words = Options(words[1:], _ENGINE, in_order=True).operands
    options = Options(words[1:], _CONTAINER, in_order=True)
    if words[:1] not in (["exec"], ["run"]) or len(options.operands) < 2:
        return None
    name, *command = options.operands
    if variables := [each for each in options.values("-e", "--env") if "=" in each]:
        command = ["env", *variables, *command]
    if folder := options.value("-w", "--workdir"):
        command = ["env", "-C", folder, *command]
    return Remote(f"container {name}", shlex.join(command), words[0] == "exec")


def _pod(args: tuple[str, ...]) -> Remote | None:
    options = Options(args, _KUBECTL)
    words = options.operands
    if words[:1] not in (["exec"], ["run"]) or len(words) < 3:
        return None
    return Remote(f"pod {words[1]}", shlex.join(words[options.separator or 2 :]), words[0] == "exec")
