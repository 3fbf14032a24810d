import pytest
from pipeline.histories import History

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("seed", [2, 3, 7])
def test_no_history_loses_data_quietly_or_holds_a_healthy_site_and_the_table_ends_right(tmp_path, seed):
    """benchmarks/histories.py tries many more."""
    assert History(tmp_path, seed).live(nights=6).faults == []


def test_a_repaired_rule_does_not_take_a_price_for_a_weight(tmp_path):
    """In this history, two weights move out of an unlabelled list on the night of a repair."""
    assert History(tmp_path, 11126).live(nights=8).faults == []
