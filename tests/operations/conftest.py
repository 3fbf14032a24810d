import os
import uuid

import pytest
from operations.nights import Nights
from operations.processes import Program, free_port


@pytest.fixture(scope="session")
def first_night(tmp_path_factory, prefect_server):
    return Nights.prepare(tmp_path_factory.mktemp("nights"))


@pytest.fixture
def nights(first_night, tmp_path):
    return first_night.copy(tmp_path / "shops")


@pytest.fixture(scope="session")
def s3_server():
    """S3 on loopback, for this process and its children. No real credential or metadata service is consulted."""
    port = free_port()
    with Program("moto.server", "-H", "127.0.0.1", "-p", port) as server, pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        settings = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "NO_PROXY": "127.0.0.1",
        }
        for name, value in settings.items():
            patch.setenv(name, value)
        server.until_listening(port)
        import s3fs

        yield s3fs.S3FileSystem(use_listings_cache=False)


@pytest.fixture
def bucket(s3_server):
    """The address of a workspace in a new bucket."""
    s3_server.mkdir(name := uuid.uuid4().hex)
    return f"s3://{name}/shops/out"
