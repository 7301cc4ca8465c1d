"""Keys, and proofs of single events."""

from pathlib import Path
from typing import BinaryIO

import click

from hoofprint.output.options import PROBLEM_FOUND, db_option, json_option, print_json
from hoofprint.output.text import plain

sign_option = click.option(
    "--sign",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Sign checkpoints with this key, which `hoofprint keygen` wrote.",
)


@click.command()
@click.argument("name")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    required=True,
    help="The new file for the secret key.",
)
@json_option
def keygen(name: str, output: Path, as_json: bool) -> None:
    """Make a key that signs checkpoints.

    NAME names the log, such as example.org/cluster. The verifier key is printed: give it to
    those who will check.
    """
    from hoofprint.proofs.keys import generate_key

    generated = generate_key(name, output)
    if as_json:
        print_json(generated)
    else:
        click.echo(generated.verifier_key)


@click.command()
@click.argument("seq", type=int)
@click.option(
    "--checkpoint",
    "file",
    type=click.File("rb"),
    required=True,
    metavar="NOTE",
    help="Saved output of `hoofprint checkpoint --sign`. Of several, the largest is used.",
)
@db_option
@json_option
def prove(seq: int, file: BinaryIO, db: str, as_json: bool) -> None:
    """Prove that one event is in a signed checkpoint.

    The proof holds that event and no other. `hoofprint verify` checks it without the log.
    """
    from hoofprint.eventstore import open_store
    from hoofprint.output.progress import progress
    from hoofprint.proofs import proving
    from hoofprint.proofs.notes import parse_notes, read_text

    notes = parse_notes(*read_text(file, "a file of checkpoints"))
    note = max(reversed(notes), key=lambda note: note.size)
    with open_store(db) as store, progress("Hashing", note.size) as report:
        proved = proving.prove(store, seq, note, report)
    if as_json:
        print_json(proved)
    else:
        click.echo(proved.proof.encode(), nl=False)


@click.command()
@click.argument("proof", type=click.File("rb"))
@click.option(
    "--key", required=True, metavar="VERIFIER_KEY", help="What `hoofprint keygen` printed."
)
@json_option
def verify(proof: BinaryIO, key: str, as_json: bool) -> None:
    """Check a proof without the log, and print its event.

    If the proof does not hold, no event is printed and the exit code is 1.
    """
    from hoofprint.proofs import inclusion
    from hoofprint.proofs.keys import parse_verifier_key
    from hoofprint.proofs.notes import Unproven

    verifier = parse_verifier_key(key)
    try:
        found = inclusion.verify(inclusion.read_proof(proof), [verifier])
    except Unproven as error:
        click.echo(f"The proof FAILED: {plain(str(error))}", err=True)
        raise SystemExit(PROBLEM_FOUND) from None
    if as_json:
        print_json(found)
    else:
        click.echo(plain(found.payload))
        click.echo(f"{found.origin} signed this as event {found.seq} of {found.size}.", err=True)


COMMANDS = [keygen, prove, verify]
