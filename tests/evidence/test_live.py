"""The stop gate and the check tool in the real hosts."""

import pytest

from tests.hosts.test_live import bare, declare, rig  # noqa: F401

pytestmark = pytest.mark.host


def test_an_agent_that_stops_unverified_is_sent_back_and_then_checks(rig):  # noqa: F811
    rig.approve("check")
    steps = [declare(rig), rig.write("write", "sub.py", "X = 1\n"), {"id": "done", "text": "All done."}]
    run = rig.run([*steps, rig.tool("check", "check"), {"id": "end", "text": "Now it is."}])
    assert "firsthand/stop: sub.py changed" in run.saw("done")
    assert "test: green, 1 passed" in run.saw("check")
    assert "firsthand: 1 passed" in run.output


def test_on_the_inline_route_the_user_gets_one_line(rig):  # noqa: F811
    run = rig.run([declare(rig, route="inline"), rig.write("write", "sub.py", "X = 1\n")])
    assert "firsthand: not tested since sub.py changed" in run.output
    assert len(run.requests) == 3
