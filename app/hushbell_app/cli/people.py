"""`hushbell people`: who there is, and their sign-in links."""

import click

from hushbell import Refused, printable
from hushbell.cli import Client, json_option, local_time, print_json, print_table, with_client


@click.command()
@click.argument("verb", type=click.Choice(["list", "link"]), default="list")
@click.argument("name", required=False)
@json_option
@with_client
def people(client: Client, verb: str, name: str | None, as_json: bool) -> None:
    """List the people, or print a link that signs NAME in once (by default, the administrator)."""
    if verb == "list" and name is not None:
        raise Refused("a NAME goes with `hushbell people link`")
    answer = (
        client.call("POST", "/api/v1/sign-in-links", {"person": name})
        if verb == "link"
        else client.call("GET", "/api/v1/people")
    )
    if as_json:
        print_json(answer)
    elif verb == "link":
        click.echo(printable(answer["url"]))
        whom, until = name or "the administrator", local_time(answer["expires_at"])
        click.echo(printable(f"It signs in {whom} once, until {until}."), err=True)
    else:
        rows = [(each["name"], each["role"], ", ".join(each["channels"])) for each in answer["items"]]
        print_table(("Name", "Role", "Channels"), rows, empty="The settings have no [people].")
