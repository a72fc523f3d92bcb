"""The examples and the demo, run as a user runs them."""

import contextlib
import json
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from river import feature_extraction
from streams import run_python, state, teach, topics

from wltls_stream import WLTLSClassifier

EXAMPLES = Path(__file__).parent.parent / "examples"


def percentages(output):
    return [float(number) for number in re.findall(r"([\d.]+)%", output)]


@pytest.mark.parametrize("name", ["text_pipeline", "custom_loss"])
def test_an_example_learns(name):
    assert percentages(run_python(f"import runpy; runpy.run_path({str(EXAMPLES / f'{name}.py')!r})"))[-1] > 75


def test_the_demo_learns_hundreds_of_classes():
    last = run_python("import runpy; runpy.run_module('wltls_stream.demo', run_name='__main__')").splitlines()[-1]
    assert int(last.split()[1].replace(",", "")) > 200
    assert percentages(last)[1] > 60


@contextlib.contextmanager
def service(folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, EXAMPLES / "service.py", "--folder", folder, f"--port={port}", "--checkpoint-every=25"]
    with (
        subprocess.Popen(command) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client,
    ):
        try:
            for _ in range(1200):
                with contextlib.suppress(httpx.ConnectError):
                    client.get("/stats")
                    break
                assert process.poll() is None
                time.sleep(0.05)
            yield process, client
        finally:
            process.kill()


def test_the_service_loses_no_correction_when_it_is_killed(tmp_path):
    tickets = [(" ".join(x), y) for x, y in topics(80, 5)]
    with service(tmp_path) as (_, client):
        assert client.post("/predict", json={"text": "hello"}).json() == []
        assert client.post("/correct", json={"text": "no label"}).status_code == 422
        for text, label in tickets[:60]:
            client.post("/correct", json={"text": text, "label": label}).raise_for_status()
    assert WLTLSClassifier.load(tmp_path / "model.wltls").stats()["examples"] == 50
    with (tmp_path / "journal.jsonl").open("a") as journal:
        journal.write('[61, "torn')
    with service(tmp_path) as (process, client):
        assert client.get("/stats").json()["examples"] == 60
        for text, label in tickets[60:]:
            client.post("/correct", json={"text": text, "label": label}).raise_for_status()
        assert client.post("/predict", json={"text": "w3_1 w3_2"}).json()[0]["label"] == "c3"
        process.terminate()
        process.wait(60)
    resumed = WLTLSClassifier.load(tmp_path / "model.wltls")
    words = feature_extraction.BagOfWords().transform_one
    assert state(resumed) == state(teach(resumed.clone(), [(words(text), label) for text, label in tickets]))


def test_the_service_opens_a_folder_with_a_journal_and_only_once(tmp_path):
    tickets, words = [(" ".join(x), y) for x, y in topics(40, 5)], feature_extraction.BagOfWords().transform_one
    features = [(words(text), label) for text, label in tickets]
    teach(WLTLSClassifier(idf=True, max_size=512, seed=0), features[:25]).save(tmp_path / "model.wltls")
    lines = [json.dumps([number, *ticket]) + "\n" for number, ticket in enumerate(tickets[20:39], 21)]
    (tmp_path / "journal.jsonl").write_text("".join(lines) + '[40, "torn')
    with service(tmp_path) as (process, client):
        second = [sys.executable, EXAMPLES / "service.py", "--folder", tmp_path, "--port=0"]
        assert subprocess.run(second, capture_output=True, timeout=60).returncode == 1
        broken = client.post("/correct", content='{"text": "\\ud83d"}', headers={"content-type": "application/json"})
        assert broken.status_code == 422
        assert client.post("/correct", json={"text": tickets[39][0], "label": tickets[39][1]}).json() == {
            "examples": 40
        }
        process.terminate()
        process.wait(60)
    resumed = WLTLSClassifier.load(tmp_path / "model.wltls")
    assert state(resumed) == state(teach(resumed.clone(), features))
