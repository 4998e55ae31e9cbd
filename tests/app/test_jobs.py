import threading

import pytest

from dustgas_app.app.jobs import Jobs
from dustgas_app.app.queues import FairQueue, Job
from dustgas_app.errors import Cancelled, InputError


def until_cancelled(job):
    assert job.cancel.wait(60)
    raise Cancelled


def test_tabs_take_turns():
    queue, gate, order = FairQueue(1), threading.Event(), []
    tabs = {name: Jobs(pytest.fail) for name in "abc"}

    def work(job):
        gate.wait(60)
        order.append(job.name)

    jobs = {name: Job(name=name, work=work) for name in ("a1", "a2", "a3", "b1", "b2", "c1")}
    for name, job in jobs.items():
        tabs[name[0]].submit(queue, job)
    assert queue.ahead_of(jobs["c1"]) == 2
    gate.set()
    for tab in tabs.values():
        tab.wait()
    assert order == ["a1", "b1", "c1", "a2", "b2", "a3"]


def test_a_result_is_delivered_in_the_callers_thread_and_only_if_still_wanted():
    queue, jobs, seen = FairQueue(1), Jobs(pytest.fail), []

    def done(result):
        seen.append((result, threading.current_thread()))

    old = Job(name="old", kind="load", work=lambda job: job.cancel.wait(60), on_done=done)
    jobs.submit(queue, old)
    jobs.submit(queue, Job(name="new", kind="load", work=lambda _: 2, on_done=done), supersede=True)
    jobs.wait()
    assert seen == [(2, threading.current_thread())]


@pytest.mark.parametrize(
    ("error", "message"),
    [(InputError("Too few"), "Too few"), (MemoryError("big"), "It failed with MemoryError: big")],
)
def test_a_failure_gives_its_cause_and_the_next_job_runs(error, message):
    def fail(_):
        raise error

    queue, jobs = FairQueue(1), Jobs((seen := []).append)
    jobs.submit(queue, Job(name="It", work=fail))
    jobs.submit(queue, Job(name="Next", work=lambda _: "done", on_done=seen.append))
    jobs.wait()
    assert seen == [message, "done"]


def test_a_closed_tab_frees_its_worker():
    queue, gone, waiting, seen = FairQueue(1), Jobs(pytest.fail), Jobs(pytest.fail), []
    running, queued = (Job(name="fit", work=until_cancelled) for _ in range(2))
    gone.submit(queue, running)
    gone.submit(queue, queued)
    waiting.submit(queue, Job(name="fit", work=lambda _: 1, on_done=seen.append))
    gone.close()
    waiting.wait()
    assert seen == [1] and running.finished and not queued.started
