"""The module that the tests' Celery workers import."""

import os

import celery
from acting import act

from dialin.executors import Celery


def make_app(url):
    app = celery.Celery("trials", broker=url, backend=url, set_as_current=False)
    Celery.register(app)(act)
    return app


if "DIALIN_TEST_REDIS" in os.environ:
    app = make_app(os.environ["DIALIN_TEST_REDIS"])
