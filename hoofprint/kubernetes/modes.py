"""What `serve --kubernetes` can do. This is cheap to import, and needs no extra."""

import os
import re
from importlib.util import find_spec
from typing import TYPE_CHECKING

from hoofprint.domain.errors import HoofprintError, InputError

if TYPE_CHECKING:
    from hoofprint.kubernetes.adapter import Adapter

MODES = ["record"]


def make_adapter(
    mode: str, kubeconfig: str | None, namespace: str | None, user_label: str | None
) -> "Adapter":
    if not (find_spec("aiohttp") and find_spec("kubernetes")):
        raise HoofprintError("--kubernetes needs an extra: pip install 'hoofprint[kubernetes]'")
    if namespace and not re.fullmatch(r"[a-z0-9-]{1,63}", namespace):
        raise InputError(f"--namespace: {namespace!r:.80} is not the name of a namespace")
    from hoofprint.kubernetes.mapping import Options
    from hoofprint.kubernetes.recorder import Recorder

    assert mode in MODES
    kubeconfig = kubeconfig or os.environ.get("KUBECONFIG")
    return Recorder(kubeconfig, namespace, Options(user_label=user_label))
