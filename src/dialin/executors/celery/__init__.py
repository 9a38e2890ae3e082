"""Trials on Celery workers."""
