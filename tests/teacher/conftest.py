import pytest
from teacher.stand_in import StandIn


@pytest.fixture
def model():
    stand_in = StandIn()
    yield stand_in
    stand_in.stop()
