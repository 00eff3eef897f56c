"""The worked example and grpcurl, against a server that wants a key."""

import json
import subprocess
import sys
from pathlib import Path

from tests.support.processes import environment
from tests.support.programs import from_conda_forge
from tests.support.town import DOCUMENTS, QUESTION
from tests.support.waiting import PATIENCE_SECONDS

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(*command, **how):
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS, **how)


def test_the_example_ingests_searches_and_streams_an_answer(organisation, tmp_path):
    addresses = map(organisation.server.address_of, ("retrieval", "orchestration"))
    (tmp_path / "torn.pdf").write_text("Words.")
    files = [*EXAMPLES.glob("notes/*.md"), tmp_path / "torn.pdf"]
    example = [sys.executable, EXAMPLES / "grpc_client.py", *addresses, QUESTION, *files]

    refused = run(*example, env=environment(tmp_path))
    ended = run(*example, env=environment(tmp_path, PONDER_API_KEY=organisation.key()))

    assert refused.returncode == 1 and refused.stderr.startswith("UNAUTHENTICATED: ")
    assert ended.returncode == 0, ended.stderr
    for shown in (f"FAILED {files[-1]}", "Found: Larkspur Bridge", "Thinking: ", "Answer: Tromsø"):
        assert shown in ended.stdout


def test_grpcurl_asks_through_reflection_with_a_key_as_metadata(organisation):
    organisation.ingest(DOCUMENTS)
    grpcurl = [from_conda_forge("grpcurl", "grpcurl") / "grpcurl", "-plaintext"]
    address = organisation.server.address_of("orchestration")
    body = json.dumps({"question": {"query": QUESTION}})
    call = ["-d", body, address, "ponder.v1.OrchestrationService/Ask"]

    refused = run(*grpcurl, *call)
    ended = run(*grpcurl, "-H", f"authorization: Bearer {organisation.key('bo')}", *call)

    assert refused.returncode and "Code: Unauthenticated" in refused.stderr
    assert ended.returncode == 0, ended.stderr
    answered = json.loads(ended.stdout)["run"]
    assert (answered["user"], answered["answer"]["short_answer"]) == ("bo", "Tromsø")
