import pytest
from pipeline.shops import Shops


@pytest.fixture
def shops(tmp_path, prefect_server):
    return Shops(tmp_path)
