"""Traces a model and cuts its graphs into regions, in the same way for capture and for patch."""
