"""Running as a service."""

from pathlib import Path

import click

from hoofprint.output.options import account, db_option, json_option, print_json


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
@db_option
@json_option
def serve(port: int, host: str, tokens: Path | None, db: str, as_json: bool) -> None:
    """Schedule live, over HTTP, until SIGTERM or Ctrl-C.

    Of the servers that share a log, one leads. The others answer reads, and take over if it
    goes. The routes are described at /docs.
    """
    import logging
    import time

    from hoofprint.server import running
    from hoofprint.server.tokens import Tokens

    def announce(url: str) -> None:
        if as_json:
            print_json({"url": url})
        else:
            click.echo(f"Listening on {url}; the routes are described at {url}/docs")

    logging.Formatter.converter = time.gmtime
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%SZ")
    logging.getLogger("hoofprint").setLevel(logging.INFO)
    running.serve(db, host, port, Tokens(tokens) if tokens else None, account(), announce)


COMMANDS = [serve]
