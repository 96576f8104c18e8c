import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from gcasun_service.batcher import Batcher, Job
from gcasun_service.errors import DeadlineError, DeviceMemoryError, EngineDownError
from gcasun_service.metrics import Metrics
from gcasun_service.ticket import Ticket
from tests.servers import wait_for


class Rig:
    """A batcher whose tasks are letters, and whose engine reads them as capitals."""

    def __init__(self, threads, max_batch=4, timeout_s=60):
        self.batches, self.may_run, self._threads = [], threading.Event(), threads
        self.may_run.set()
        self._metrics = Metrics({}, "cpu")
        self.batcher = Batcher(self._engine, max_batch, timeout_s, self._metrics)

    def _engine(self, tasks):
        self.batches.append("".join(tasks))
        self.may_run.wait()
        if "!" in tasks:
            raise RuntimeError("device-side assert")
        if "#" in tasks or ("+" in tasks and len(tasks) > 1):
            raise MemoryError
        return [task.upper() for task in tasks]

    def run(self, letters, ticket=None):
        return "".join(self.batcher.run(Job(letters, ticket or Ticket(60))))

    def block(self):
        self.may_run.clear()
        running = self._threads.submit(self.run, ".")
        wait_for(lambda: self.batches)
        return running

    def queue(self, letters, ticket=None):
        before = self.queued()
        running = self._threads.submit(self.run, letters, ticket)
        wait_for(lambda: self.queued() > before)
        return running

    def queued(self):
        return self._metrics.registry.get_sample_value("gcasun_queued_windows")


@pytest.fixture
def threads():
    with ThreadPoolExecutor(4) as pool:
        yield pool


@pytest.fixture
def rig(threads):
    rig = Rig(threads)
    yield rig
    rig.may_run.set()


def test_a_lone_job_runs_at_once_in_batches_no_larger_than_the_limit(rig):
    assert [rig.run("a"), rig.run("bcdefg"), rig.run("")] == ["A", "BCDEFG", ""]
    assert rig.batches == ["a", "bcde", "fg"]


def test_what_queued_meanwhile_shares_a_batch_and_each_gets_its_own(rig):
    rig.block()
    jobs = [rig.queue(letters) for letters in ("ab", "c", "d")]
    rig.may_run.set()
    assert [job.result() for job in jobs] == ["AB", "C", "D"]
    assert sorted(rig.batches[1]) == list("abcd")


def test_places_go_in_turn_to_the_oldest_and_the_shortest(rig):
    rig.block()
    jobs = [rig.queue(letters) for letters in ("o" * 9, "m" * 5, "ss")]
    rig.may_run.set()
    assert [len(job.result()) for job in jobs] == [9, 5, 2]
    assert rig.batches[1:3] == ["soso", "momo"]


def test_a_lapsed_job_ends_while_the_engine_is_busy_and_never_runs(rig):
    rig.block()
    ticket = Ticket(60)
    late, other = rig.queue("late", ticket), rig.queue("x")
    ticket.abandoned = True
    assert isinstance(late.exception(10), DeadlineError)
    assert rig.queued() == 1
    rig.may_run.set()
    assert other.result() == "X"
    assert rig.batches == [".", "x"]


def test_out_of_memory_halves_the_batch_and_fails_only_what_never_fits(rig):
    rig.block()
    tight, hopeless = rig.queue("a+b"), rig.queue("#cdefgh")
    rig.may_run.set()
    assert tight.result() == "A+B"
    assert isinstance(hopeless.exception(), DeviceMemoryError)
    assert (rig.run("z"), rig.batcher.fault) == ("Z", None)
    assert "h" not in "".join(rig.batches)


def test_a_crash_fails_this_job_and_every_later_one(rig):
    for letters in "!", "a":
        with pytest.raises(EngineDownError):
            rig.run(letters)
    assert "RuntimeError" in rig.batcher.fault


def test_a_batch_that_outlasts_the_timeout_is_a_fault_for_good(threads):
    rig = Rig(threads, timeout_s=0.1)
    error = rig.block().exception(10)
    rig.may_run.set()
    assert isinstance(error, EngineDownError)
    assert "more than 0.1 s" in rig.batcher.fault
