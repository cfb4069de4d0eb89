import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from jevcompat.mock import MockConfig, Running

from tests.conftest import JEVK
from tests.judges.asking import KEY
from tests.judges.server import Fault, Server
from tests.tools import TOOLS

ASKING = {"model": "jev-latest", "state": "hi", "questions": {"a": {"type": "noul", "instructions": "Hi?"}}}


@contextmanager
def serving(*flags, **env):
    command = [JEVK, "judge", "serve", "--port", "0", *flags]
    with subprocess.Popen(command, env=os.environ | env, stdout=subprocess.PIPE, text=True) as child:
        try:
            yield child.stdout.readline().split()[-1]
        finally:
            child.terminate()


def conforms(url, *flags, **env):
    suite = [Path(JEVK).with_name("jevcompat"), "test", url, "--timeout", "120", *flags]
    run = subprocess.run(suite, env=os.environ | env, capture_output=True, text=True)
    print(run.stdout)
    return run.returncode == 0


def test_it_passes_every_must_in_front_of_a_server():
    with Running(MockConfig()) as mock, serving("--key-env", "K", K=KEY, SYSTEM_ONE_URL=mock.url) as url:
        assert conforms(url, "--key-env", "K", K=KEY)


@pytest.mark.real
def test_it_passes_every_must_with_only_the_embedded_judge():
    with serving(HF_HOME=str(TOOLS / "huggingface")) as url:
        assert conforms(url)


def test_it_refuses_pages_and_bad_bodies_and_makes_up_no_answer():
    with Server() as judge, serving(SYSTEM_ONE_URL=judge.url) as url, httpx.Client(trust_env=False) as client:

        def post(body=ASKING, **headers):
            data = body if isinstance(body, bytes) else json.dumps(body)
            return client.post(f"{url}/v1/systemone", content=data, headers=headers)

        assert [post(Origin="https://page.example").status_code, post(Host="page.example").status_code] == [
            403
        ] * 2
        bodies = (b"\xff", b'{"model":"jev-latest","state":' + b"[" * 100_000, b" " * 4_000_001)
        assert [post(body).status_code for body in bodies] == [422, 422, 413]
        assert post(ASKING | {"state": json.loads("[" * 700 + "]" * 700)}).status_code == 422
        assert not judge.requests
        judge.faults = [Fault(200, {"answers": {}}), Fault(401, b"private words")]
        assert [(reply.status_code, "private" in reply.text) for reply in (post(), post())] == [
            (502, False)
        ] * 2
        assert post().json()["answers"] == {"a": {"type": "noul", "noul": 0.9}}


def test_it_passes_nothing_on_to_a_remote_judge_unless_told(jevk):
    refused = jevk("judge", "serve", "--port", "0", env={"TYPESAFE_API_KEY": KEY})
    assert refused.returncode == 2 and "--allow-remote" in refused.stderr
