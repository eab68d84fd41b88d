"""`hushbell triage`."""

from pathlib import Path
from typing import Any

import click
from pydantic import ValidationError

from hushbell import HushbellError, Reason, cause_of
from hushbell.cli import Client, echo, json_option, print_json, print_table, with_client
from hushbell_plugins.enrich._triage_settings import TriageSettings, lacking_libraries

FEEDBACK = "/api/v1/triage/feedback"
_METHODS = {"leave_one_out": Reason("all other marks"), "in_order": Reason("earlier alerts only")}
_FEW = 30


@click.group()
def triage() -> None:
    """Work with the enricher that learns from false alarms."""


@triage.command()
@click.option("--min-examples", type=int, help="Try this value instead of the server's.")
@click.option("--min-similarity", type=float, help="Try this value instead of the server's.")
@click.option("--real-similarity", type=float, help="Try this value instead of the server's.")
@click.option("--folder", type=click.Path(path_type=Path), help="Try the model in this folder.")
@json_option
@with_client
def evaluate(client: Client, as_json: bool, **tried: Any) -> None:
    """Cross-validate triage on your own feedback. It changes nothing, and triage need not be switched on.

    The exit status is 1 if a real alert would have been lowered.
    """
    if advice := lacking_libraries():
        raise HushbellError(advice)
    from hushbell_plugins.enrich import _evaluation

    answer = client.call("GET", FEEDBACK)
    settings = _settings(answer["settings"] | {name: value for name, value in tried.items() if value is not None})
    if not answer["items"]:
        raise HushbellError("no alert is marked as a false alarm or as real yet, so there is nothing to evaluate")
    result = _evaluation.evaluate(answer["items"], settings)
    mistakes = {each["id"]: each for method in _METHODS for each in result[method]["mistakes"]}
    if as_json:
        print_json({"real_lowered": len(mistakes), **result, "settings": settings.model_dump(mode="json")})
    else:
        _report(result, list(mistakes.values()))
    if mistakes:
        raise click.exceptions.Exit(1)


def _settings(table: dict[str, Any]) -> TriageSettings:
    try:
        return TriageSettings.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
        place, cause = ": ".join(map(str, first["loc"])), cause_of(first)
        reason = Reason("%(place)s: %(cause)s", place=place, cause=cause) if place else Reason("%(cause)s", cause=cause)
        raise HushbellError(reason) from None


def _report(result: dict[str, Any], mistakes: list[dict[str, Any]]) -> None:
    real, false = result["real"], result["false_alarms"]
    echo(Reason("Real alerts wrongly lowered: %(count)s of %(total)s", count=len(mistakes), total=real))
    click.echo()
    print_table(
        (Reason("Judged by"), Reason("Real alerts lowered"), Reason("False alarms lowered")),
        [
            (name, _share(result[key]["real_lowered"], real), _share(result[key]["false_alarms_lowered"], false))
            for key, name in _METHODS.items()
        ],
    )
    if mistakes:
        click.echo()
        rows = [(each["id"], each["title"], ", ".join(each["relied_on"])) for each in mistakes]
        print_table((Reason("Wrongly lowered"), Reason("Title"), Reason("Taken for")), rows)
    if real < _FEW:
        click.echo()
        echo(Reason("With fewer than %(count)s alerts marked real, this says little about the risk.", count=_FEW))


def _share(count: int, total: int) -> str:
    return Reason("%(count)s of %(total)s", count=count, total=total)
