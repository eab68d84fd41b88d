"""Two plugins with one name are both named, and what loaded in the first release still loads."""

import click
import pytest
from starlette.responses import Response

from hushbell import (
    Channel,
    ChannelSettings,
    Limiter,
    Merge,
    Options,
    Route,
    Sent,
    Settings,
    SettingsError,
    SourceSettings,
    WebPage,
    action,
    hookimpl,
)
from kit.stranger import plugin, processor


async def mine(call):
    return Response("mine")


def with_key(base, key):
    return type("Mine", (base,), {"__annotations__": {key: str}, key: "", "__module__": __name__})


def with_action(name, called):
    return processor(name, act=action(called, Options)(lambda self, request, ctx: {"by": name}))


def with_limiter(name, key):
    members = {"name": name, "Settings": with_key(ChannelSettings, key), "check": lambda *_: None}
    return plugin(name, limiters=[type("Mine", (Limiter,), members | {"count": lambda *_: None})])


CLAIMS = {  # how to claim a name, a free one, and one of the first release's
    "route": (lambda who, name: plugin(who, routes=[Route(["GET"], name, mine, "Mine")]), "/ours", "/api/v1/alerts"),
    "page": (lambda who, name: plugin(who, pages=[WebPage(name, mine)]), "/ours", "/noise"),
    "action": (with_action, "ours", "silence"),
    "setting": (lambda who, name: plugin(who, settings=[with_key(Settings, name)]), "ours", "heartbeat"),
    "source's setting": (lambda who, name: plugin(who, settings=[with_key(SourceSettings, name)]), "ours", "expect"),
    "channel's setting": (with_limiter, "ours", "daily_budget"),
    "command": (lambda who, name: plugin(who, commands=[click.Command(name)]), "ours", "why"),
}


def what_is_said(hushbell_server, plugins):
    try:
        return hushbell_server(plugins=plugins).advice
    except SettingsError as error:
        return [str(error)]


@pytest.mark.parametrize("kind", CLAIMS)
def test_two_strangers_are_both_named(hushbell_server, kind):
    claim, name, _ = CLAIMS[kind]
    [said] = what_is_said(hushbell_server, [claim("one", name), claim("other", name)])
    assert '"one"' in said and '"other"' in said and name in said


@pytest.mark.parametrize("kind", CLAIMS)
def test_a_released_name_stays_hushbells(hushbell_server, kind):
    claim, _, name = CLAIMS[kind]
    [said] = hushbell_server(plugins=[claim("mine", name)]).advice
    assert '"mine"' in said and name in said and '"mine" keeps it' not in said


def test_the_keeper_is_the_one_that_works(hushbell_server):
    routes = [Route(["GET"], path, mine, "Mine") for path in ("/noise", "/api/v1/alerts")]
    others = [with_action("one", "ours"), with_action("other", "ours"), CLAIMS["setting"][0]("keys", "heartbeat")]
    server = hushbell_server(plugins=[plugin(routes=routes), *others])
    assert "<h1" in server.http.get("/noise").text
    assert server.http.get("/api/v1/alerts").json()["items"] == []
    assert server.act("ours") == {"by": "one"}


def test_a_released_key_is_read_as_hushbell_reads_it(hushbell_router):
    router = hushbell_router(
        {"sources": {"db": {"kind": "STATE"}}}, plugins=[CLAIMS["source's setting"][0]("k", "kind")]
    )
    router.send(source="db", title="Down")
    assert router.alerts[0].kind == "state"


def test_a_plugin_of_the_first_release_may_be_named_pace(hushbell_router):
    router = hushbell_router(plugins=[processor("pace", process=lambda self, alert, ctx: Merge("mine"))])
    receipt = router.send(title="Disk full")
    assert (receipt.by, receipt.reason) == ("pace", "mine")


@pytest.mark.parametrize("abilities", [["sms"], "sms", lambda self: 1 / 0, None])
def test_it_may_have_a_channel_named_ntfy_with_abilities_of_its_own(hushbell_server, abilities):
    sent = []
    members = {"name": "ntfy", "abilities": abilities, "advice": abilities}
    ntfy = type("Ntfy", (Channel,), members | {"send": lambda self, each: sent.append(each.title) or Sent()})
    settings = {"channels": {"phone": {"type": "ntfy"}}}
    server = hushbell_server(settings, plugins=[plugin(channels=[ntfy])], real_channels=["phone"])
    server.send(title="Disk full")
    assert "Disk full" in server.wait_for(lambda: sent)[0]
    assert '"mine" keeps it' in server.advice[0]


OF_ITS_OWN = [
    {"phase": "beta"},
    {"phase": 2},
    {"phase": lambda self: "waxing"},
    {"phase": ["a"]},
    {"on_action": "ignore"},
    {"on_action": lambda self, name: 1 / 0},
    {"on_action": action("mine", Options)(lambda self, request, ctx: 1 / 0)},
    {"on_actions": lambda self: 1 / 0},
    {"on_hold": True},
    {"on_departure": lambda self: 1 / 0},
    {"advice": lambda self, alert: 1 / 0},
]


@pytest.mark.parametrize("members", OF_ITS_OWN, ids=lambda members: next(iter(members)))
def test_it_may_use_a_later_members_name_for_something_else(hushbell_router, members):
    seen = []
    router = hushbell_router(plugins=[processor(observe=lambda self, alert, ctx: seen.append(alert.id), **members)])
    receipt = router.send(title="Disk full")
    router.act("ack", alert_id=receipt.alert_id)
    assert (receipt.verdict, seen) == ("passed", [receipt.alert_id])


def test_an_optional_hook_may_be_unknown(hushbell_router):
    later, mine = plugin("later"), processor(process=lambda self, alert, ctx: Merge("mine"))
    later.hushbell_moons = mine.hushbell_moons = hookimpl(optionalhook=True)(lambda sky: 1 / 0)
    assert hushbell_router(plugins=[later, mine]).send(title="Disk full").reason == "mine"
    mine = plugin(moons=[])
    with pytest.raises(SettingsError, match='there is no hook "hushbell_moons"'):
        hushbell_router(plugins=[mine])
