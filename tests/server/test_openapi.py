"""Requests generated from the OpenAPI document get the answers that it describes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

CHECKS = "not_a_server_error,status_code_conformance,response_schema_conformance"


def test_schemathesis_finds_nothing(server, tmp_path):
    program = Path(sys.executable).with_name("schemathesis")
    options = ["--phases=fuzzing", "--max-examples=8", "--seed=1", "--request-timeout=90"]
    finite = r"--include-path-regex=^/v1/(?!effects)"
    done = subprocess.run(
        [program, "run", f"{server.url}/openapi.json", f"--checks={CHECKS}", finite, *options],
        cwd=tmp_path,
        env=os.environ | {"NO_PROXY": "*"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tested: 15" in done.stdout
