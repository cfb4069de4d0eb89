"""A real Ollama, serving a tiny model with a context of 256 tokens."""

import socket
import subprocess
import threading

import pytest

from tests.judges.asking import ask, judge, one
from tests.tools import TOOLS

pytestmark = pytest.mark.real


@pytest.fixture
def ollama(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host = f"127.0.0.1:{probe.getsockname()[1]}"
    program = TOOLS / "ollama/bin/ollama"
    env = {
        "HOME": str(tmp_path / "user"),
        "PATH": "/usr/bin:/bin",
        "OLLAMA_HOST": host,
        "OLLAMA_NO_CLOUD": "1",
    }
    (tmp_path / "Modelfile").write_text(
        f"FROM {TOOLS / 'smollm2.gguf'}\nPARAMETER num_ctx 256\nPARAMETER num_thread 1\n"
    )
    with subprocess.Popen(
        [program, "serve"], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as child:
        try:
            assert any(b"Listening on" in line for line in child.stderr)
            threading.Thread(target=child.stderr.read, daemon=True).start()
            create = [program, "create", "tiny", "-f", tmp_path / "Modelfile"]
            subprocess.run(create, env=env, check=True, capture_output=True)
            yield f"http://{host}"
        finally:
            child.terminate()


def test_it_answers_by_logprobs_and_never_about_a_prompt_that_it_would_cut(configure, ollama):
    configure(judge(ollama, kind="ollama-chat", model="tiny", timeout=120) + "tiers: [mine]")
    answers = ask(one(), seconds=120)
    assert 0 < answers.p("it") < 1 and answers.usage.tokens > 30
    assert ask(one("word " * 600), seconds=120).failure.code == "too_large"
    configure(judge(ollama, kind="ollama-chat", model="absent") + "tiers: [mine]")
    assert "no such route or model" in ask(one()).failure.message
