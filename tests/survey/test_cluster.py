"""A survey on a real Dask cluster, on loopback."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import dustgas_app as dg
from dustgas_app.survey import cluster
from dustgas_app.survey.run import default_folder

distributed = pytest.importorskip("distributed")


@pytest.mark.slow
def test_a_worker_killed_in_a_fit_loses_nothing(finished, tmp_path):
    options = {"threads_per_worker": 1, "dashboard_address": None, "memory_limit": 0}
    with (
        ThreadPoolExecutor(1) as background,
        distributed.LocalCluster(n_workers=1, host="127.0.0.1", **options) as local,
    ):
        (nanny,) = local.workers.values()
        running = background.submit(
            dg.run_survey, finished, tmp_path, scheduler=local.scheduler_address
        )

        def in_second_fit():
            busy = any(worker.processing for worker in list(local.scheduler.workers.values()))
            return busy and any(tmp_path.glob("*.nc"))

        deadline = time.monotonic() + 240
        while not in_second_fit():
            assert not running.done() and time.monotonic() < deadline
            time.sleep(0.005)
        os.kill(killed := nanny.pid, signal.SIGKILL)
        assert len(list(tmp_path.glob("*.nc"))) < 3
        table = running.result(240)
        assert nanny.pid != killed
    here = dg.open_survey(default_folder(finished))
    assert table["status"].equals(here["status"])
    assert table["slope"].tolist() == pytest.approx(here["slope"].tolist(), nan_ok=True)


def test_a_scheduler_that_has_gone_is_named(finished, tmp_path, monkeypatch):
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as local:
        address = local.scheduler_address
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with pytest.raises(dg.InputError, match="Cannot reach a Dask scheduler"):
        dg.run_survey(finished, tmp_path / "out", scheduler=address)
    assert not (tmp_path / "out").exists()
