"""`hushbell people`: who there is, and their sign-in links."""

import click

from hushbell import Reason, Refused, printable
from hushbell.cli import Client, echo, json_option, local_time, print_json, print_table, with_client
from hushbell_app.cli.language import term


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
        whom, until = name or Reason("the administrator"), local_time(answer["expires_at"])
        echo(Reason("It signs in %(name)s once, until %(time)s.", name=whom, time=until), err=True)
    else:
        rows = [(each["name"], term(each["role"]), ", ".join(each["channels"])) for each in answer["items"]]
        print_table(
            (Reason("Name"), Reason("Role"), Reason("Channels")), rows, empty=Reason("The settings have no [people].")
        )
