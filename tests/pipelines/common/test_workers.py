import functools
import itertools
import math
import operator
import os
import signal

import pytest

from chronotale.core.errors import ChronotaleError
from chronotale.pipelines.common.workers import map_in_order

pytestmark = pytest.mark.slow

double = functools.partial(operator.mul, 2)


@pytest.mark.parametrize("workers", [1, 2])
def test_results_come_in_order_and_items_are_taken_only_as_needed(workers):
    items = itertools.count()
    results = map_in_order(double, items, workers=workers)
    assert list(itertools.islice(results, 20)) == list(range(0, 40, 2))
    assert next(items) <= 20 + 2 * workers


def test_a_workers_error_is_raised_in_the_caller():
    with pytest.raises(ValueError):
        list(map_in_order(math.sqrt, [4, -1], workers=2))


def test_a_dead_process_gets_a_message():
    with pytest.raises(ChronotaleError, match="fewer --workers"):
        list(map_in_order(os._exit, [1], workers=2))


def test_a_cluster_finishes_the_work_of_a_killed_worker(cluster):
    def items():
        for number in range(40):
            if number == 10:
                os.kill(cluster.workers[0].pid, signal.SIGKILL)
            yield number

    assert list(map_in_order(double, items(), scheduler=cluster.scheduler_address)) == list(range(0, 80, 2))


def test_an_address_that_is_none_gets_a_message():
    pytest.importorskip("distributed")
    with pytest.raises(ChronotaleError, match="No Dask scheduler answers"):
        list(map_in_order(double, [1], scheduler="nonsense://127.0.0.1"))
