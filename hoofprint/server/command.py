"""Running as a service."""

from pathlib import Path

import click

from hoofprint.kubernetes.modes import MODES, PREEMPTION_MEANS, Scheduling, make_adapter
from hoofprint.output.options import account, db_option, json_option, print_json
from hoofprint.proofs.command import sign_option
from hoofprint.server.explorer.command import view

_EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=9080,
    help="0 takes any free one.  [default: 9080]",
)
@click.option(
    "--host",
    metavar="ADDRESS",
    default="127.0.0.1",
    help="Any but loopback needs --tokens.  [default: 127.0.0.1]",
)
@click.option(
    "--tokens",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Bearer tokens, one a line: NAME read-only|read-write TOKEN.",
)
@click.option("--tls-cert", type=_EXISTING_FILE, help="Serve HTTPS, with this PEM certificate.")
@click.option(
    "--tls-key", type=_EXISTING_FILE, help="Its PEM key, unless that is in the same file."
)
@sign_option
@click.option(
    "--kubernetes",
    type=click.Choice(MODES, case_sensitive=False),
    help="Record a cluster, read-only, or schedule its pods, in place of taking commands.",
)
@click.option(
    "--kubeconfig",
    metavar="FILE",
    help="The cluster's credentials.  [default: $KUBECONFIG, or the pod's service account]",
)
@click.option(
    "--namespace",
    metavar="NAME",
    help="Where the ConfigMap yunikorn-configs is.  [default: that of the credentials]",
)
@click.option("--user-label", metavar="KEY", help="The label that names a pod's user.")
@click.option(
    "--scheduler-name",
    metavar="NAME",
    help=f"The schedulerName of the pods to schedule.  [default: {Scheduling().name}]",
)
@click.option(
    "--preempt-by",
    type=click.Choice(PREEMPTION_MEANS, case_sensitive=False),
    help="Only evict respects disruption budgets.  [default: delete]",
)
@click.option(
    "--placeholder-image",
    metavar="IMAGE",
    help=f"What a gang's placeholders run.  [default: {Scheduling().placeholder_image}]",
)
@db_option
@json_option
def serve(
    port: int,
    host: str,
    tokens: Path | None,
    tls_cert: Path | None,
    tls_key: Path | None,
    sign: Path | None,
    kubernetes: str | None,
    kubeconfig: str | None,
    namespace: str | None,
    user_label: str | None,
    scheduler_name: str | None,
    preempt_by: str | None,
    placeholder_image: str | None,
    db: str,
    as_json: bool,
) -> None:
    """Schedule live, or record or schedule a Kubernetes cluster.

    It runs until SIGTERM or Ctrl-C.
    Of the servers that share a log, one leads. The others answer reads, and take over if it
    goes. The explorer is at /, and the routes are described at /docs.
    """
    if not kubernetes and (kubeconfig or namespace or user_label):
        raise click.UsageError("--kubeconfig, --namespace and --user-label need --kubernetes")
    given = zip(Scheduling._fields, (scheduler_name, preempt_by, placeholder_image), strict=True)
    scheduling = {field: value for field, value in given if value is not None}
    if scheduling and kubernetes != "schedule":
        raise click.UsageError(
            "--scheduler-name, --preempt-by and --placeholder-image need --kubernetes schedule"
        )
    if tls_key and not tls_cert:
        raise click.UsageError("--tls-key needs --tls-cert")
    import logging
    import time

    from hoofprint.proofs.keys import read_signing_key
    from hoofprint.server import running
    from hoofprint.server.tls import tls_context
    from hoofprint.server.tokens import Tokens

    def announce(url: str) -> None:
        if as_json:
            print_json({"url": url})
        else:
            click.echo(f"Listening on {url}; the routes are described at {url}/docs")

    logging.Formatter.converter = time.gmtime
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%SZ")
    logging.getLogger("hoofprint").setLevel(logging.INFO)
    adapter = (
        make_adapter(kubernetes, kubeconfig, namespace, user_label, Scheduling(**scheduling))
        if kubernetes
        else None
    )
    holders = Tokens(tokens) if tokens else None
    tls = tls_context(tls_cert, tls_key) if tls_cert else None
    key = read_signing_key(sign) if sign else None
    running.serve(db, host, port, holders, account(), announce, adapter, tls=tls, key=key)


COMMANDS = [serve, view]
