"""Servers on loopback that the control plane calls: an admission webhook and an extender."""

import base64
import json
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.kubernetes.control_plane import PODS
from tests.server.servers import eventually

_WEBHOOKS = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"


@contextmanager
def answering(answer, tls=None):
    """Yields the port of a server that gives `answer(JSON)` to every POST."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            body = json.dumps(answer(asked)).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@contextmanager
def intercepting_binds(plane, intercept):
    """`intercept(pod, node)` runs after each decision, before its bind. It may give a status."""
    probed = threading.Event()

    def review(asked):
        request, code = asked["request"], None
        if request["userInfo"]["username"] == "admin":
            probed.set()
        else:
            code = intercept(request["name"], request["object"]["target"]["name"])
        status = {"code": code or 200, "message": "the test says no"}
        return asked | {"response": {"uid": request["uid"], "allowed": not code, "status": status}}

    def is_in_force():
        binding = {"metadata": {"name": "probe"}, "target": {"name": "none"}}
        plane.http.post(f"{PODS}/probe/binding", json=binding)
        return probed.is_set()

    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(plane.authority, plane.authority.with_suffix(".key"))
    with answering(review, tls) as port:
        rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods/binding"]}
        webhook = {
            "name": "binds.tests.invalid",
            "clientConfig": {
                "url": f"https://127.0.0.1:{port}/",
                "caBundle": base64.b64encode(plane.authority.read_bytes()).decode(),
            },
            "rules": [rule | {"operations": ["CREATE"]}],
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
            "timeoutSeconds": 30,
        }
        plane.create(_WEBHOOKS, {"metadata": {"name": "binds"}, "webhooks": [webhook]})
        try:
            eventually(is_in_force)
            yield
        finally:
            plane.delete(f"{_WEBHOOKS}/binds")
