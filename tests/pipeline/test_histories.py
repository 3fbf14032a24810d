import pytest
from pipeline.histories import History

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("seed", [2, 3, 7])
def test_no_history_loses_data_quietly_or_holds_a_healthy_site_and_the_table_ends_right(tmp_path, seed):
    """benchmarks/histories.py tries many more."""
    assert History(tmp_path, seed).live(nights=6).faults == []
