"""The kind `laya-local`, on the real `laya` package with a tiny checkpoint of random weights."""

import json
import os
import subprocess

import httpx
import pytest

from jevk.judges.embedded.cache import sha256
from tests.tools import ROOT, TOOLS

BIN = TOOLS / "laya/bin"


def run(*arguments, **env):
    env = os.environ | {"PYTHONPATH": str(ROOT / ".src")} | env
    return subprocess.run([BIN / "jevk", *map(str, arguments)], env=env, capture_output=True, text=True)


def test_without_the_extra_setup_says_what_to_install(jevk):
    result = jevk("setup", "--judge", "laya-local")
    assert result.returncode == 2 and "`laya` extra" in result.stderr


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("laya")
    subprocess.run([BIN / "python", "-P", ROOT / "tests/judges/tiny_laya.py", folder], check=True)
    return folder


@pytest.mark.real
def test_the_sidecar_answers_every_type_and_refuses_whatever_laya_would_cut(checkpoint):
    assert run("setup", "--judge", "laya-local", "--model", checkpoint).returncode == 0
    env = os.environ | {"PYTHONPATH": str(ROOT / ".src")}
    command = [BIN / "jevk", "judge", "serve", "--port", "0"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as child:
        try:
            url = child.stdout.readline().split()[-1]

            def post(state="a b", kind="noul", instructions="c", **more):
                question = {"type": kind, "instructions": instructions, **more}
                body = {"model": "jev-latest", "state": state, "questions": {"q": question}}
                return httpx.post(f"{url}/v1/systemone", json=body, timeout=120, trust_env=False)

            assert post().json()["answers"]["q"]["noul"] != post("a z y x").json()["answers"]["q"]["noul"]
            assert (
                post(kind="choice", criteria={"a": "b", "c": None}).json()["answers"]["q"]["choice"] in "ac"
            )
            assert 0 < post(kind="score", criteria=["a", "b", "c"]).json()["answers"]["q"]["score"] < 2
            fitting = [
                post("a " * 480),
                post(instructions="a " * 170),
                post(kind="choice", criteria={"a": "b " * 47, "c": "d"}),
            ]
            assert [reply.status_code for reply in fitting] == [200] * 3
            cut = [
                post("a " * 500),
                post(instructions="a " * 190),
                post(kind="choice", criteria={"a": "b " * 48, "c": "d"}),
                post(kind="choice", criteria={f"o{n}": "a b c d e f" for n in range(30)}),
            ]
            assert [reply.json()["detail"]["error_type"] for reply in cut] == ["max_tokens_exceeded"] * 4
        finally:
            child.terminate()


@pytest.mark.real
def test_a_checkpoint_that_is_missing_or_out_of_reach_is_named(configure, tmp_path):
    assert "rl_agent_config.json" in run("setup", "--judge", "laya-local", "--model", tmp_path).stderr
    configure("judges: {laya: {kind: laya-local}}")
    assert "convaiinnovations/laya could not be downloaded" in run("judge", "serve", "--port", "0").stderr


@pytest.mark.real
@pytest.mark.parametrize("matches", [True, False])
def test_only_the_pinned_weights_are_loaded(configure, checkpoint, matches):
    digest = sha256(checkpoint / "model.safetensors") if matches else "f" * 64
    judge = {
        "kind": "laya-local",
        "model": str(checkpoint),
        "options": {"sha256": {"model.safetensors": digest}},
    }
    configure(json.dumps({"judges": {"laya": judge}}))
    result = run("items", "--json", "-v", "-s", "Is it?", checkpoint / "rl_agent_config.json")
    assert ("does not match" not in result.stderr, result.returncode < 2) == (matches, matches)


@pytest.mark.real
def test_the_embedded_judge_scores_the_same_with_the_older_tokenizers_that_laya_needs(jevk, tmp_path):
    (tmp_path / "lines").write_text("disk [SEP] full\nconnection refused by café\n")
    arguments = ("items", "--json", "-v", "-s", "Is this about cats?", tmp_path / "lines")
    hub = str(TOOLS / "huggingface")
    theirs, ours = run(*arguments, HF_HOME=hub).stdout, jevk(*arguments, env={"HF_HOME": hub}).stdout
    assert theirs == ours and len([json.loads(line) for line in ours.splitlines()]) == 2
