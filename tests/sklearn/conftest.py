import pytest

from dialin.sklearn.workers import close_idle


@pytest.fixture(autouse=True)
def _no_worker_outlives_a_test():
    yield
    close_idle()
