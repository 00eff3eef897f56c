"""The chart's pods as processes. Each has a loopback address of its own, and folders as volumes."""

import os
import random
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2

from ponder.settings import Settings
from tests.deploy.tools import environment_of, of_kind, secret_data
from tests.support.http import get
from tests.support.processes import Process, environment
from tests.support.waiting import wait_until


class Pods(ExitStack):
    """Only addresses and mount paths are replaced in what the chart says. `tls` is that volume."""

    def __init__(self, objects, folder, tls):
        super().__init__()
        self._objects, self._folder = objects, folder
        self._given = {"tls": tls, "models": Settings().ponder_model_cache}
        deployments = of_kind(objects, "Deployment")
        self._specs = {name: d["spec"]["template"]["spec"] for name, d in deployments.items()}
        network = f"127.{random.randint(1, 254)}.{random.randint(0, 254)}"
        self._hosts = {name: f"{network}.{n}" for n, name in enumerate(self._specs, 1)}
        self.processes = {}

    def start(self, name):
        command = [self._local(name, word) for word in self._container(name)["command"]]
        self.processes[name] = self.enter_context(self.execute(name, *command))

    def execute(self, name, program, *arguments):
        """A command in a pod, as with `kubectl exec`."""
        chosen = environment_of(self._container(name), self._objects)
        local = {variable: self._local(name, value) for variable, value in chosen.items()}
        if "PONDER_URL" in local:  # Its own loopback.
            local["PONDER_URL"] = local["PONDER_URL"].replace("127.0.0.1", self._hosts[name])
        command = [Path(sys.executable).with_name(program), *arguments]
        return Process(command, self._folder, environment(local["PONDER_DATA"], **local))

    def start_all(self):
        for name in self._specs:
            self.start(name)
        for name, process in self.processes.items():
            process.wait_for_output("is ready at")
            for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
                wait_until(lambda: self.passes(name, probe), f"{name}'s {probe}")  # noqa: B023

    def passes(self, name, probe):
        asked = self._container(name)[probe]["httpGet"]
        with suppress(httpx2.TransportError):
            url = f"http://{self.address_of(name, asked['port'])}{asked['path']}"
            return get(url).is_success
        return False

    def address_of(self, name, port="grpc"):
        ports = {each["name"]: each["containerPort"] for each in self._container(name)["ports"]}
        return f"{self._hosts[name]}:{ports[port]}"

    @property
    def url(self):
        return f"http://{self.address_of('gateway', 'http')}"

    def _container(self, name):
        (container,) = self._specs[name]["containers"]
        return container

    def _local(self, name, text):
        for service, found in of_kind(self._objects, "Service").items():
            dns_name = f"{found['metadata']['name']}.ponder.svc.cluster.local"
            text = text.replace(dns_name, self._hosts[service])
        for mount in self._container(name)["volumeMounts"]:
            if Path(text).is_relative_to(mount["mountPath"]):
                inside = os.path.relpath(text, mount["mountPath"])
                return str(self._volume(name, mount["name"]) / inside)
        return text.replace("0.0.0.0", self._hosts[name])

    def _volume(self, name, volume_name):
        (volume,) = [each for each in self._specs[name]["volumes"] if each["name"] == volume_name]
        folder = self._given.get(volume_name, self._folder / name / volume_name)
        if not folder.exists():
            folder.mkdir(parents=True)
            for item in volume.get("secret", {}).get("items", ()):
                data = secret_data(self._objects, volume["secret"]["secretName"])
                (folder / item["path"]).write_text(data[item["key"]])
        return folder
