"""mini-swe-agent under firsthand's gates. Run it in a project that has a firsthand.toml; the model is scripted."""

import os
import uuid

from minisweagent.agents.default import DefaultAgent
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models.test_models import DeterministicModel, make_output

from firsthand import AfterTool, BeforeTool, Caller, Engine, SessionStart, Shell

engine = Engine()
# This agent has only a shell, so refusals name the command line, which finds the session in the environment.
caller = Caller(session=uuid.uuid4().hex, cwd=os.getcwd(), tool_prefix="firsthand ")


class Guarded(LocalEnvironment):
    def execute(self, action, *args, **kwargs):
        call_id, shell = uuid.uuid4().hex, Shell(action["command"])
        before = engine.handle(BeforeTool(caller, call_id, shell))
        if before.refusal:
            return {"output": before.refusal, "returncode": 1, "exception_info": ""}
        result = super().execute(action, *args, **kwargs)
        ended = "interrupted" if result["exception_info"] else "exited"
        after = engine.handle(AfterTool(caller, call_id, shell, result["returncode"], result["output"], ended))
        return result | {"output": result["output"] + before.plus(after).note}


COMMANDS = [
    "echo 'VERSION = 2' > version.py",
    "firsthand declare --intent change --route tracked --slug bump --summary 'Bump the version'",
    "firsthand task add bump T1 --title 'Write it down'",
    "echo 'VERSION = 2' > version.py",
    "firsthand task check bump T1",
    "firsthand task check bump T1 --run",
    "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT",
]
model = DeterministicModel(outputs=[make_output("", [{"command": command}], cost=0) for command in COMMANDS])
environment = Guarded(env={"FIRSTHAND_SESSION": caller.session})
agent = DefaultAgent(model, environment, system_template="{{ blocks }}", instance_template="{{ task }}")
agent.run("Bump the version.", blocks=engine.handle(SessionStart(caller)).blocks)
for message in agent.messages:
    print(message["content"])
