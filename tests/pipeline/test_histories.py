import pytest
from pipeline.histories import History

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("seed", [2, 3, 7])
def test_no_history_loses_data_quietly_or_holds_a_healthy_site_and_the_table_ends_right(tmp_path, seed):
    """benchmarks/histories.py tries many more."""
    assert History(tmp_path, seed).live(nights=6).faults == []


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(11126, id="a repaired rule takes a price for a weight"),
        pytest.param(12081, id="two fields swap on the night that one is renamed"),
        pytest.param(12258, id="rows leave while their redesigned list is unread"),
        pytest.param(12175, id="new records are left out, and their template is then forgotten"),
        pytest.param(12289, id="a repair returns to an earlier rule while two fields are swapped"),
        pytest.param(14406, id="a banner says that something has ended while no page can be read"),
        pytest.param(14054, id="most records arrive while the rules are the wrong way round"),
        pytest.param(16382, id="a new record's price is left out, and few records are left to show the fault"),
        pytest.param(12333, id="one held price comes back many times as large"),
    ],
)
def test_two_troubles_at_once_do_no_harm(tmp_path, seed):
    assert History(tmp_path, seed).live(nights=8).faults == []
