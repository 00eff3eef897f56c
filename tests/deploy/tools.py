"""helm, kubectl and the rest, kept away from the developer's own clusters and settings."""

import base64
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.support.waiting import PATIENCE_SECONDS

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
SECRETS = {
    "PONDER_SERVICE_TOKEN": "the-charts-service-token",
    "NATS_URL": "nats://nats:4222",
    "DATABASE_URL": "postgresql://ponder:password@postgres/ponder",
    "API_KEYS": "key:acme",
}


@dataclass(frozen=True)
class Tools:
    programs: Path
    home: Path

    def run(self, program, *arguments, stdin="", **variables):
        return subprocess.run(
            [self.programs / program, *map(str, arguments)],
            input=stdin,
            env={"HOME": str(self.home), "PATH": os.defpath, **variables},
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )

    def helm_template(self, **values):
        least = {"secrets": {"values": SECRETS}, "index": {"weaviate": {"url": "http://w:8080"}}}
        chart = ["ponder", DEPLOY / "chart", "--namespace=ponder", "--values=-"]
        return self.run("helm", "template", *chart, stdin=json.dumps(least | values))

    def render(self, **values):
        """The chart's objects."""
        done = self.helm_template(**values)
        assert done.returncode == 0, done.stderr
        return [found for found in yaml.safe_load_all(done.stdout) if found]


def of_kind(objects, kind):
    """By name, without the release's."""
    return {o["metadata"]["name"].removeprefix("ponder-"): o for o in objects if o["kind"] == kind}


def secret_data(objects, name):
    data = of_kind(objects, "Secret")[name]["data"]
    return {key: base64.b64decode(value).decode() for key, value in data.items()}


def environment_of(container, objects):
    """As the kubelet would make it."""
    environment = {}
    for source in container["envFrom"]:
        environment |= of_kind(objects, "ConfigMap")[source["configMapRef"]["name"]]["data"]
    for variable in container["env"]:
        if "value" in variable:
            environment[variable["name"]] = variable["value"]
            continue
        reference = variable["valueFrom"]["secretKeyRef"]
        data = secret_data(objects, reference["name"])
        if reference["key"] in data or not reference["optional"]:
            environment[variable["name"]] = data[reference["key"]]
    return environment
