import pytest

from dialin.sklearn.parallel.reusable import close_idle


@pytest.fixture(autouse=True)
def _no_worker_outlives_a_test():
    yield
    close_idle()
