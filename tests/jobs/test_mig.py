"""Cards that are split into MIG devices, with a stand-in nvidia-smi."""

import pytest

from firsthand.jobs import gpus
from firsthand.jobs.request import JobError, Request

NVIDIA_SMI = """#!/bin/sh
test "$1" = -L || exec printf '0, GPU-aaaa\\n1, GPU-bbbb\\n'
echo 'GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-aaaa)
  MIG 3g.20gb     Device  0: (UUID: MIG-c1)
  MIG 3g.20gb     Device  1: (UUID: MIG-d2)
GPU 1: NVIDIA A100-SXM4-40GB (UUID: GPU-bbbb)'
"""


@pytest.fixture(autouse=True)
def split_card(two_gpus, tmp_path):
    (tmp_path / "bin/nvidia-smi").write_text(NVIDIA_SMI)


@pytest.mark.parametrize(
    ("visible", "asked", "expected"),
    [
        (None, {"gpus": 1}, (1, ["MIG-c1", "MIG-d2", 1])),
        (None, {"gpus": 2}, (2, ["MIG-c1", "MIG-d2"])),
        (None, {"gpus": 3}, None),
        (None, {"gpu_indexes": (0,)}, (1, ["MIG-c1", "MIG-d2"])),
        (None, {"gpu_indexes": (0, 1)}, None),
        (None, {"gpu_indexes": (7,)}, None),
        ("MIG-d2", {"gpus": 1}, (1, ["MIG-d2"])),
        ("MIG-c,1", {"gpus": 1}, (1, ["MIG-c1", 1])),
        ("MIG-gone,1", {"gpus": 1}, None),
    ],
)
def test_what_may_be_granted(monkeypatch, visible, asked, expected):
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    request = Request(("true",), "/", **asked)
    if expected:
        assert gpus.pool(request) == expected
    else:
        with pytest.raises(JobError, match="never be granted"):
            gpus.pool(request)


def test_each_job_has_a_device_to_itself(bench):
    holder = bench.hold(gpu_indexes=(0,))
    assert bench.jobs.status(holder)["gpus"] == ["MIG-c1"]
    assert bench.log(bench.run("echo $CUDA_VISIBLE_DEVICES", gpus=1)["id"]) == "MIG-d2\n"
