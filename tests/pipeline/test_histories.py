import pytest
from pipeline.histories import History


@pytest.mark.parametrize("seed", [1, 5])
def test_no_history_loses_data_quietly_and_the_table_ends_right(tmp_path, seed):
    """benchmarks/histories.py tries many more."""
    History(tmp_path, seed).live(nights=4)


def test_accepting_takes_the_recovered_site_and_not_the_empty_wrapper_from_its_outage(tmp_path):
    history = History(tmp_path, 9)
    history.live(nights=8)
    assert history.told[-3:] == ["outage", "recovery", "accept"]
    assert history.table() == history.truth()
