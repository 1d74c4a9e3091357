from tests.jobs import faults


def test_killing_clients_and_supervisors_at_random_breaks_no_promise(tmp_path):
    problems, outcomes, kills = faults.run(tmp_path, count=50, seed=1)
    assert problems == []
    # A run in which nothing was killed, or nothing got through, would prove nothing.
    assert {kind.partition(",")[0] for kind in kills} == {"client", "supervisor"}
    assert {"succeeded", "cancelled", "lost"} <= set(outcomes)
