"""A real etcd, kube-apiserver and kube-scheduler on free loopback ports. There is no kubelet."""

import json
import secrets
import socket
import ssl
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx

from tests.programs import find_program
from tests.server.servers import PATIENCE_S, eventually

PODS = "/api/v1/namespaces/default/pods"
NODES = "/api/v1/nodes"
_PATCH = {"Content-Type": "application/strategic-merge-patch+json"}


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [found.getsockname()[1] for found in sockets]


class ControlPlane:
    """Its methods act as the administrator. `kubeconfig` is the administrator's too."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self._programs = {n: find_program(n) for n in ("etcd", "kube-apiserver", "kube-scheduler")}
        self._etcd_port, self._peer_port, self.port = free_ports(3)
        self.url = f"https://127.0.0.1:{self.port}"
        self.authority = self.folder / "certs/apiserver.crt"
        self.processes = {}
        self._token = secrets.token_hex(16)
        self.http = None
        self.kubeconfig = self.write_kubeconfig("admin", self._token)

    def __enter__(self):
        (self.folder / "tokens.csv").write_text(f"{self._token},admin,admin,system:masters\n")
        clients = f"http://127.0.0.1:{self._etcd_port}"
        try:
            self._start(
                "etcd",
                "--unsafe-no-fsync",
                f"--listen-client-urls={clients}",
                f"--advertise-client-urls={clients}",
                f"--listen-peer-urls=http://127.0.0.1:{self._peer_port}",
            )
            self.start_api_server()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in list(self.processes):
            self.kill(name)
        if self.http:
            self.http.close()

    def start_api_server(self):
        self._start(
            "kube-apiserver",
            f"--etcd-servers=http://127.0.0.1:{self._etcd_port}",
            f"--secure-port={self.port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.0.0.0/24",
            "--cert-dir=certs",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--feature-gates=WatchList=false",  # conda-forge's etcd is too old for it
            "--service-account-key-file=certs/apiserver.key",
            "--service-account-signing-key-file=certs/apiserver.key",
            f"--service-account-issuer={self.url}",
            "--disable-admission-plugins="
            "ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection",
        )
        eventually(self._is_ready)

    def start_scheduler(self, *options):
        kubeconfig = f"--kubeconfig={self.kubeconfig}"
        self._start(
            "kube-scheduler", kubeconfig, "--leader-elect=false", "--secure-port=0", *options
        )

    def start_controllers(self, *names):
        program = "kube-controller-manager"
        self._programs[program] = find_program(program)
        options = f"--kubeconfig={self.kubeconfig}", "--leader-elect=false", "--secure-port=0"
        self._start(program, *options, f"--controllers={','.join(names)}")

    def kill(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    def write_kubeconfig(self, name, token, namespace="default", **cluster):
        cluster = {"server": self.url, "certificate-authority": str(self.authority), **cluster}
        context = {"cluster": "test", "user": name, "namespace": namespace}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": name, "user": {"token": token}}],
            "contexts": [{"name": "test", "context": context}],
            "current-context": "test",
        }
        path = self.folder / f"{name}.kubeconfig"
        path.write_text(json.dumps(config))
        return str(path)

    def token_of(self, account, namespace="default"):
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"
        return self.create(path, {"spec": {}})["status"]["token"]

    def kubectl(self, *arguments, input=None):
        own = "--kubeconfig", self.kubeconfig, "--cache-dir", str(self.folder / "cache")
        command = [find_program("kubectl"), *own, *arguments]
        done = subprocess.run(command, input=input, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def get(self, path):
        return self._checked(self.http.get(path))

    def create(self, path, body):
        return self._checked(self.http.post(path, json=body))

    def patch(self, path, body):
        return self._checked(self.http.patch(path, content=json.dumps(body), headers=_PATCH))

    def delete(self, path, grace_s=0):
        """With no kubelet, only a grace of 0 ends a bound pod."""
        return self._checked(self.http.delete(path, params={"gracePeriodSeconds": grace_s}))

    def pods(self):
        return self.get("/api/v1/pods")["items"]

    def _checked(self, response):
        assert response.is_success, response.text
        return response.json()

    def _start(self, name, *options):
        with (self.folder / f"{name}.log").open("a") as log:
            self.processes[name] = subprocess.Popen(
                [self._programs[name], *options], cwd=self.folder, stdout=log, stderr=log
            )

    def _is_ready(self):
        for name, process in self.processes.items():
            assert process.poll() is None, (self.folder / f"{name}.log").read_text()[-2000:]
        with suppress(OSError, httpx.TransportError):
            socket.create_connection(("127.0.0.1", self.port)).close()
            self.http = self.http or httpx.Client(
                base_url=self.url,
                verify=ssl.create_default_context(cafile=self.authority),
                headers={"Authorization": f"Bearer {self._token}"},
                timeout=PATIENCE_S,
                trust_env=False,
            )
            paths = "/readyz", "/api/v1/namespaces/default", "/api/v1/namespaces/kube-system"
            return all(self.http.get(path).is_success for path in paths)
        return False
