"""Where the API server is, and who we are to it. No message here may quote a kubeconfig."""

import os
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import kubernetes
import yaml

from hoofprint.domain.errors import InputError

_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


class Credentials(NamedTuple):
    server: str
    namespace: str
    tls: ssl.SSLContext
    tls_server_name: str | None
    proxy: str | None
    headers: Callable[[], dict[str, str]]  # renews a token that is about to expire


def load_credentials(kubeconfig: str | None) -> Credentials:
    """From those files, else the pod's service account.

    ~/.kube/config is not a default: its context changes, and a log cannot forget.
    """
    if not kubeconfig and "KUBERNETES_SERVICE_HOST" not in os.environ:
        raise InputError(
            "there are no credentials for Kubernetes: give --kubeconfig FILE, set KUBECONFIG, "
            "or run in a pod that has a service account"
        )
    if kubeconfig and not any(Path(p).expanduser().exists() for p in kubeconfig.split(os.pathsep)):
        raise InputError(f"the kubeconfig {kubeconfig} does not exist")
    source = f"the kubeconfig {kubeconfig}" if kubeconfig else "the pod's service account"
    package: Any = kubernetes  # most of it has no annotations
    config = package.config
    settings = package.client.Configuration(host="")  # its own default is a server on localhost
    settings.proxy = None  # only a kubeconfig's `proxy-url` counts
    try:
        if kubeconfig:
            config.load_kube_config(kubeconfig, client_configuration=settings, persist_config=False)
            namespace = config.list_kube_config_contexts(kubeconfig)[1]["context"].get("namespace")
        else:
            config.load_incluster_config(settings)
            namespace = _POD_NAMESPACE.read_text().strip()
        tls = _tls(settings)
    except ssl.SSLError as error:
        raise InputError(f"{source}: a certificate or key is unreadable ({error})") from None
    except OSError as error:
        raise InputError(f"{source}: {error}") from None
    except config.ConfigException as error:
        raise InputError(f"{source}: {str(error).partition(' in ')[0]}") from None
    except (yaml.YAMLError, ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{source} is not a valid kubeconfig") from None
    if not settings.host.startswith(("https://", "http://")):
        raise InputError(f"{source} names no server such as https://HOST:6443")

    def headers() -> dict[str, str]:
        return {auth["key"]: auth["value"].strip() for auth in settings.auth_settings().values()}

    return Credentials(
        settings.host,
        namespace or "default",
        tls,
        settings.tls_server_name,
        settings.proxy,
        headers,
    )


def _tls(settings: Any) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=settings.ssl_ca_cert)
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # kubectl accepts older clusters' authorities
    if not settings.verify_ssl:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if settings.cert_file:
        context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    return context
