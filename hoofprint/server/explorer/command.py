"""`hoofprint view`."""

import click

from hoofprint.output.options import db_option, json_option, print_json


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=0,
    help="Listen here, so that links still work next time.  [default: any free one]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@db_option
@json_option
def view(port: int, no_browser: bool, db: str, as_json: bool) -> None:
    """Explore the log in a browser: what happened, when, and why.

    It only reads, and only this machine can reach it. Ctrl-C ends it.
    """
    import threading
    import webbrowser

    from hoofprint.server.explorer.viewing import serve_explorer

    def announce(url: str) -> None:
        if as_json:
            print_json({"url": url})
            return
        click.echo(f"The explorer is at {url}; Ctrl-C ends it.")
        if not no_browser:  # opening may block until the browser is closed
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    serve_explorer(db, port, announce)
