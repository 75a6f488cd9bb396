"""The Python module, on any machine with a CPU that runs kernels and a fake driver beside it.

The Rust suite sets that machine up and runs these. Its fake driver has a platform `Cards` with the
GPUs `Small` and `Big`, the second of which refuses contexts.
"""

from __future__ import annotations

import threading
from typing import Any

import numpy
import opencl_target
import pyopencl
import pytest


@pytest.fixture(autouse=True)
def no_variable(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("OPENCL_TARGET", raising=False)


def test_the_device_is_pyopencls_own() -> None:
    device = opencl_target.select("name=Small")
    assert isinstance(device, pyopencl.Device) and device.name == "Small"
    assert device in device.platform.get_devices() and device.platform in pyopencl.get_platforms()


def test_all_matches_come_best_first() -> None:
    assert [it.name for it in opencl_target.select_all("type=gpu")] == ["Big", "Small"]
    assert [it.name for it in opencl_target.select_all("type=gpu,count=1")] == ["Big"]
    assert len(opencl_target.select_all("type=accelerator")) == 40


def test_no_target_follows_the_variable_and_then_takes_the_best(
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    assert opencl_target.select().name == "Big"
    monkeypatch.setenv("OPENCL_TARGET", "name=Small")
    assert opencl_target.select().name == "Small"
    assert opencl_target.select("type=gpu; $OPENCL_TARGET").name == "Small"
    assert [it.name for it in opencl_target.select_all()] == ["Small"]
    assert opencl_target.select("").name == "Big"


def test_a_context_runs_a_kernel() -> None:
    context = opencl_target.context("type=custom | type=cpu")
    assert context.devices == [opencl_target.select("type=cpu")] and context.reference_count == 1
    queue, result = pyopencl.CommandQueue(context), numpy.zeros(1, dtype=numpy.int32)
    buffer = pyopencl.Buffer(context, pyopencl.mem_flags.WRITE_ONLY, result.nbytes)
    program = pyopencl.Program(context, "kernel void put(global int *out) { *out = 42; }").build()
    program.put(queue, (1,), None, buffer)
    pyopencl.enqueue_copy(queue, result, buffer)
    assert result[0] == 42


def test_a_saved_choice_selects_its_device_again() -> None:
    for device in opencl_target.select_all("type=any"):
        assert opencl_target.select(opencl_target.identify(device)) == device


@pytest.mark.parametrize(
    ("target", "kind", "words"),
    [
        ("type=igpu", opencl_target.NoMatch, "Small: fails type=igpu"),
        ("tpye=gpu", opencl_target.BadTarget, 'did you mean "type"'),
        ("index=free", opencl_target.BadTarget, "index=free"),
        ("type=gpu\0,name=Small", opencl_target.BadTarget, "NUL"),
        ("name=\udcff", opencl_target.BadTarget, "not UTF-8"),
    ],
)
def test_each_function_raises_with_the_librarys_message(
    target: str, kind: type[opencl_target.Error], words: str
) -> None:
    assert issubclass(kind, opencl_target.Error)
    for function in (opencl_target.select, opencl_target.select_all, opencl_target.context):
        with pytest.raises(kind, match=words):
            function(target)


def test_a_refused_context_is_the_drivers_error_whatever_its_code() -> None:
    with pytest.raises(opencl_target.DriverError, match="Big: clCreateContext failed with CL_INV"):
        opencl_target.context("name=Big")


def test_an_argument_of_the_wrong_type_reaches_no_driver() -> None:
    platform: Any = pyopencl.get_platforms()[0]
    with pytest.raises(TypeError, match="not Platform"):
        opencl_target.identify(platform)
    with pytest.raises(TypeError, match="a target is a str"):
        opencl_target.select(platform)


def test_each_thread_gets_its_own_error() -> None:
    wrong = []

    def miss(name: str) -> None:
        for _ in range(200):
            with pytest.raises(opencl_target.NoMatch) as raised:
                opencl_target.select(f"name={name}")
            if name not in str(raised.value):
                wrong.append(name)

    threads = [threading.Thread(target=miss, args=[f"absent{number}"]) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not wrong
