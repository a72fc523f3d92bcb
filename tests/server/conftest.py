import pytest
from servers import Redis, Server


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


@pytest.fixture
def server(path):
    with Server(path) as started:
        yield started


@pytest.fixture
def redis(tmp_path):
    started = Redis(tmp_path / "redis")
    yield started
    started.kill()


@pytest.fixture
def replica(redis, tmp_path):
    return lambda name, *options: Server(tmp_path / name, "--log", redis.url, "--snapshot-every", 40, *options)
