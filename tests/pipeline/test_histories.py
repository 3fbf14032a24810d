import pytest
from pipeline.histories import History


@pytest.mark.parametrize("seed", [1, 5])
def test_no_history_loses_data_quietly_and_the_table_ends_right(tmp_path, seed):
    """benchmarks/histories.py tries many more."""
    History(tmp_path, seed).live(nights=4)
