"""Prefect flows and task wrappers: order, retries and fan-out, no logic."""
