"""Decide which site learns from whom, and gather its seeds and pages for the learner."""
