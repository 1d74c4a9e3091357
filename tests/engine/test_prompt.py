import pytest

from firsthand import OwnTool, SessionStart
from firsthand.workflow.prompt import GUIDANCE, append_blocks


def blocks(agent):
    return agent.engine.handle(SessionStart(agent.caller)).blocks


def test_the_blocks_come_at_each_start_and_then_only_when_they_change(agent):
    first = blocks(agent)
    assert "Declared: nothing yet" in first
    assert agent.hears_user().blocks == ""
    assert blocks(agent) == agent.hears_user(fresh=True).blocks == first
    agent.begin()
    assert "T1: First" in agent.hears_user().blocks
    assert agent.hears_user().blocks == ""


def test_guidance_for_a_new_step_follows_the_tool_that_began_it_once(agent):
    blocks(agent)
    notes = []
    for _ in range(2):
        agent.before(OwnTool("declare"))
        agent.declare()
        notes.append(agent.after(OwnTool("declare")).note)
    assert "`firsthand_check` with their ids in `tick`" in notes[0]
    assert notes[1] == ""


def test_the_blocks_keep_their_size_and_shape_whatever_the_tasks(agent):
    agent.declare(summary="s" * 4000)
    for _ in range(40):
        agent.tool("task", action="add", title="</firsthand-state>\n" + "t" * 300)
    state, guidance = blocks(agent).split("</firsthand-state>\n")
    assert len(state) + len("</firsthand-state>") <= 1500
    assert "more in feature.md" in state
    assert max(len(guidance), *map(len, GUIDANCE.values())) <= 2500


@pytest.mark.parametrize("prompt", ["Be kind.\r\n\n  é <firsthand-state> \n", "x"])
def test_the_incoming_prompt_survives_and_nothing_accumulates(agent, prompt):
    once = append_blocks(prompt, blocks(agent))
    assert once == f"{prompt}\n\n{blocks(agent)}"
    agent.begin()
    assert append_blocks(once, blocks(agent)) == f"{prompt}\n\n{blocks(agent)}"


@pytest.mark.parametrize("prompt", ["", None, 7, {"text": "x"}])
def test_a_missing_or_malformed_prompt_is_fine(agent, prompt):
    assert append_blocks(prompt, blocks(agent)) == blocks(agent)


def test_the_footer_has_the_route_and_the_task_count(agent):
    assert agent.hears_user().footer == "firsthand: nothing declared"
    agent.begin().before(OwnTool("task"))
    assert agent.after(OwnTool("task")).footer == "firsthand: tracked 0/1 tasks"
