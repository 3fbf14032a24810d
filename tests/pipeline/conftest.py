import pytest
from pipeline.shops import DirectShops, Shops


@pytest.fixture
def shops(tmp_path, prefect_server):
    return Shops(tmp_path)


@pytest.fixture
def direct_shops(tmp_path):
    return DirectShops(tmp_path)
