"""Schemathesis against our own document, on loopback: no 5xx, and no response outside its schema."""

import subprocess

from tests.api.processes import python, server


def test_the_document_describes_every_route(client):
    document = client.get("/api/v1/openapi.json").json
    operations = [each for path in document["paths"].values() for verb, each in path.items() if verb != "parameters"]
    rules = [rule for rule in client.application.url_map.iter_rules() if rule.rule.startswith("/api/v1/")]
    assert len(operations) == len(rules) - 1  # the document itself
    assert all(operation["summary"] for operation in operations)
    # No request names a path or an address on the server's side.
    assert not {"path", "scheduler", "output"} & {
        name
        for title, schema in document["components"]["schemas"].items()
        if title.endswith("Arguments")
        for name in schema["properties"]
    }


def test_generated_requests_get_documented_answers(five_designs, tmp_path):
    five_designs.put_part("1", measures={"weight": 2, "length": 30}, price=4)
    five_designs.record("1", "misrun", cure="widen gate", outcome="worked")
    with server(five_designs.path) as served:
        arguments = (
            *("run", f"{served.address}/api/v1/openapi.json", "--seed", 1, "--max-examples", 8, "--phases", "fuzzing"),
            *("--checks", "not_a_server_error,response_schema_conformance,content_type_conformance"),
            *("--generation-database", "none", "--request-timeout", 120, "--suppress-health-check", "all"),
        )
        with python(
            "-c",
            "from schemathesis.cli import schemathesis; schemathesis()",
            *arguments,
            stdout=subprocess.PIPE,
            cwd=tmp_path,
        ) as run:
            report = run.stdout.read()
            assert run.wait() == 0, report + served.log.read_text()[-3000:]
    assert "Traceback" not in served.log.read_text()
