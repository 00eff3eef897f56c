"""As much of the image and the Compose file as can be checked without a container engine."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest

from ponder.settings import Settings, load_settings
from ponder_cli.hosting.plan import EVERYTHING, plan_addresses
from ponder_cli.main import serve
from tests.deploy.tools import DEPLOY, ROOT, SECRETS, environment_of, of_kind

PASSWORDS = ("NATS_PASSWORD", "POSTGRES_PASSWORD", "DATABASE_PASSWORD", "WEAVIATE_API_KEY")
VARIABLES = {name: name.lower() for name in (*PASSWORDS, "PONDER_SERVICE_TOKEN")}
VARIABLES["PONDER_API_KEYS"] = "key:acme"


def compose_config(tools, variables):
    files = ["--file", DEPLOY / "compose.yaml", "--env-file", "/dev/null"]
    return tools.run("docker-compose", *files, "config", "--format=json", **variables)


def planned(arguments, environment):
    """What `ponder serve` would listen on. Raises if it would refuse to start."""
    ours = {name.lower() for name in environment if not name.startswith("OTEL_")}
    assert ours <= set(Settings.model_fields)
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        return plan_addresses(load_settings(), **serve.make_context("serve", arguments).params)


def test_each_compose_service_would_start_where_the_others_look_for_it(tools):
    done = compose_config(tools, VARIABLES)
    assert (done.returncode, done.stderr) == (0, "")
    services = json.loads(done.stdout)["services"]
    assert set(services) == {*EVERYTHING, "nats", "postgres", "weaviate", "jaeger"}
    for name in EVERYTHING:
        environment = services[name]["environment"]
        port = planned(services[name]["command"][1:], environment)[name].port
        assert environment.get(f"PONDER_{name.upper()}_ADDR", "gateway:8080") == f"{name}:{port}"
        assert "postgres_password" not in json.dumps(environment)
    published = [port for service in services.values() for port in service.get("ports", ())]
    assert {port["host_ip"] for port in published} == {"127.0.0.1"}


def test_compose_has_no_default_password(tools):
    done = compose_config(tools, VARIABLES | {"DATABASE_PASSWORD": ""})
    assert done.returncode != 0
    assert "DATABASE_PASSWORD" in done.stderr


def test_the_charts_pods_would_start_on_weaviate_and_on_every_interface(tools):
    objects = tools.render()
    for name, deployment in of_kind(objects, "Deployment").items():
        (container,) = deployment["spec"]["template"]["spec"]["containers"]
        plan = planned(container["command"][2:], environment_of(container, objects))
        assert plan[name] == ("0.0.0.0", container["ports"][0]["containerPort"])


def test_only_the_gateway_is_given_the_clients_secret(tools):
    name, secret = "PONDER_OIDC_CLIENT_SECRET", "the-clients-secret"
    objects = tools.render(secrets={"values": SECRETS | {"OIDC_CLIENT_SECRET": secret}})
    pods = {
        service: environment_of(deployment["spec"]["template"]["spec"]["containers"][0], objects)
        for service, deployment in of_kind(objects, "Deployment").items()
    }
    composed = json.loads(compose_config(tools, VARIABLES | {name: secret}).stdout)["services"]
    for environments in (pods, {s: composed[s]["environment"] for s in EVERYTHING}):
        given = {service: own[name] for service, own in environments.items() if name in own}
        assert given == {"gateway": secret}


def test_the_image_has_every_extra_that_a_user_can_ask_for():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    [installed] = re.findall(r'"\.\[(.+)\]"', (DEPLOY / "Dockerfile").read_text())
    assert {*installed.split(","), "dev"} == set(project["optional-dependencies"])


def test_the_images_build_context_is_enough_to_build_the_package(tmp_path):
    lines = (DEPLOY / "Dockerfile.dockerignore").read_text().splitlines()
    for name in (line[1:] for line in lines if line.startswith("!")):
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, tmp_path / name, ignore=lambda *_: ["__pycache__"])
        else:
            shutil.copy(ROOT / name, tmp_path)
    building = [sys.executable, "-m", "hatchling", "build", "--target=wheel"]
    subprocess.run(building, cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        packages = {name.partition("/")[0] for name in wheel.namelist()}
    assert packages >= {"ponder", "ponder_cli", *(f"ponder_{name}" for name in EVERYTHING)}
