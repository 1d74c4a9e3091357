import pytest

from tests.jobs import faults

WANTED = {"client", "supervisor", "succeeded", "cancelled", "lost"}


@pytest.mark.slow
def test_killing_clients_and_supervisors_at_random_breaks_no_promise(tmp_path_factory):
    # A run in which nothing was killed, or nothing got through, would prove nothing. On a busy machine kills come late.
    seen = set()
    for seed in range(1, 5):
        problems, outcomes, kills = faults.run(tmp_path_factory.mktemp("faults"), count=50, seed=seed)
        assert problems == []
        seen |= {*outcomes, *(kind.partition(",")[0] for kind in kills)}
        if seen >= WANTED:
            break
    assert seen >= WANTED
