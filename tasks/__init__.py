"""One package a stage, as plain functions."""
