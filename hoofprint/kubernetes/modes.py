"""What `serve --kubernetes` can do. This is cheap to import, and needs no extra."""

import os
import re
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from hoofprint.domain.errors import HoofprintError, InputError

if TYPE_CHECKING:
    from hoofprint.kubernetes.adapter import Adapter

MODES = ["record", "schedule"]
PREEMPTION_MEANS = ["delete", "evict"]


class Scheduling(NamedTuple):
    """The options of the mode `schedule`."""

    name: str = "hoofprint"
    preempt_by: str = "delete"
    placeholder_image: str = "registry.k8s.io/pause:3.10"


def make_adapter(
    mode: str,
    kubeconfig: str | None,
    namespace: str | None,
    user_label: str | None,
    scheduling: Scheduling = Scheduling(),  # noqa: B008 (it is immutable)
) -> "Adapter":
    if not (find_spec("aiohttp") and find_spec("kubernetes")):
        raise HoofprintError("--kubernetes needs extra packages: pip install kubernetes aiohttp")
    if namespace and not re.fullmatch(r"[a-z0-9-]{1,63}", namespace):
        raise InputError(f"--namespace: {namespace!r:.80} is not the name of a namespace")
    if not re.fullmatch(r"[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?", scheduling.name):
        raise InputError(
            f"--scheduler-name: {scheduling.name!r:.80} is not up to 63 small letters, digits, "
            "dots and hyphens"
        )
    from hoofprint.kubernetes.mapping import Options

    kubeconfig = kubeconfig or os.environ.get("KUBECONFIG")
    if mode == "record":
        from hoofprint.kubernetes.recorder import Recorder

        return Recorder(kubeconfig, namespace, Options(user_label=user_label))
    from hoofprint.kubernetes.scheduling.adapter import PodScheduler

    return PodScheduler(kubeconfig, namespace, Options(scheduling.name, user_label), scheduling)
