"""Heartbeats of jobs, in the ping format of Healthchecks. A ping is an event of the source whose token it bears."""

import hmac
import re
import uuid
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, Field, SecretStr

from hushbell import (
    NEVER,
    Alert,
    Call,
    Context,
    Event,
    Input,
    InputSettings,
    NotFound,
    Options,
    Processor,
    Reason,
    Refused,
    Route,
    action,
    charset_of,
    format_duration,
    hookimpl,
    without_colours,
)
from hushbell_plugins.health._alarms import JOB_FAILED, JOB_STARTED, STUCK, clear_alarm, job_title, raise_alarm
from hushbell_plugins.health._settings import expectation

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.responses import Response

BODY_LIMIT = 10_000
RUN_LIMIT = 3600.0

_HEADERS = {"Ping-Body-Limit": str(BODY_LIMIT), "Access-Control-Allow-Origin": "*", "Cache-Control": "no-store"}


class PingSettings(InputSettings):
    key: SecretStr | None = Field(default=None, min_length=1)
    post_only: bool = False


def _last_lines(log: str) -> str:
    """The end of a job's output, which says why it failed."""
    text = without_colours(log).replace("\r\n", "\n").replace("\0", "\ufffd").rstrip()
    return text if len(text) <= BODY_LIMIT else "…" + text[1 - BODY_LIMIT :]


class Ping(Options):
    source: str
    signal: Literal["success", "start", "fail", "log"] = "success"
    status: int | None = Field(default=None, ge=0, le=255)
    rid: str | None = Field(default=None, max_length=1000)
    body: Annotated[str, AfterValidator(_last_lines)] = ""


class Jobs(Processor):
    """Its state is each source's latest run that has not ended: when it began, its `rid`, and its deadline.

    `first` is the start and the `rid` of an earlier run that has not ended either, and whose deadline it is.
    """

    name = "jobs"
    phase = "collect"

    def on_start(self, ctx: Context[Any]) -> None:
        for old, new in ctx.renamed("sources").items():
            if run := ctx.state.get(old):
                ctx.state.rename(old, new)
                ctx.cancel_timer(old)
                ctx.set_timer(new, run["deadline"] or NEVER)
        for source, run in ctx.state.items():
            if source not in ctx.config.sources:
                self._end(source, ctx)
            elif run["deadline"] and ctx.now > run["deadline"]:
                # The timer is late, so Hushbell was down and may have missed the job's last ping.
                self._wait(source, run, ctx)
            elif run["started"] > ctx.now:  # the clock has stepped back
                ctx.state.set(source, {**run, "started": ctx.now}, ttl=NEVER)

    def on_timer(self, name: str, alert: Alert | None, ctx: Context[Any]) -> None:
        run = ctx.state.get(name)
        ctx.state.set(name, {**run, "deadline": None}, ttl=NEVER)
        length = format_duration(round(max(0, ctx.now - run.get("first", [run["started"]])[0])))
        expect = expectation(ctx.config, name)
        setting = "expect.max_runtime" if expect and expect.max_runtime else "expect.grace"
        body = Reason("It started %(length)s ago (%(setting)s).", length=length, setting=setting)
        raise_alarm(STUCK, name, job_title(STUCK, name), body, ctx)

    @action("ping", Ping)
    def ping(self, ping: Ping, ctx: Context[Any]) -> dict[str, Any]:
        if ping.source not in ctx.config.sources:
            raise NotFound('source: "%(name)s" is not in the settings', name=ping.source[:64])
        if ping.signal != "log":  # only a failure's output is kept
            unused = set() if ping.signal == "fail" or ping.status else {"body"}
            ctx.record("ping", ping.model_dump(exclude_defaults=True, exclude=unused))
        if ping.signal == "start":
            self._start(ping, ctx)
            ctx.submit(Event.parse({"source": ping.source, "type": JOB_STARTED, "kind": "state", "resolved": True}))
        elif ping.signal == "log":
            ctx.audit("job_log", f"{ping.source}: {ping.body}", source=ping.source)
        else:
            run = ctx.state.get(ping.source)
            ends_run = run and (ping.rid is None or run["rid"] in (None, ping.rid))
            ctx.submit(_outcome(ping, ctx.now - run["started"] if ends_run else None))
            if ends_run:
                self._end(ping.source, ctx)
            elif run and "first" in run and run["first"][1] == ping.rid:
                self._wait(ping.source, {"started": run["started"], "rid": run["rid"]}, ctx, since=run["started"])
        return {}

    def _start(self, ping: Ping, ctx: Context[Any]) -> None:
        """Time a run. An earlier one's deadline stands, or a job that always hangs would never be late."""
        run, earlier = {"started": ctx.now, "rid": ping.rid}, ctx.state.get(ping.source)
        if earlier and earlier["deadline"]:
            ctx.state.set(ping.source, {"first": [earlier["started"], earlier["rid"]], **earlier, **run}, ttl=NEVER)
        else:
            self._wait(ping.source, run, ctx)

    def _wait(self, source: str, run: dict[str, Any], ctx: Context[Any], since: float | None = None) -> None:
        expect = expectation(ctx.config, source)
        deadline = (since or ctx.now) + ((expect and (expect.max_runtime or expect.grace)) or RUN_LIMIT)
        ctx.state.set(source, {**run, "deadline": deadline}, ttl=NEVER)
        ctx.set_timer(source, deadline)

    def _end(self, source: str, ctx: Context[Any]) -> None:
        ctx.state.delete(source)
        ctx.cancel_timer(source)
        clear_alarm(STUCK, source, ctx)


def _outcome(ping: Ping, took: float | None) -> Event:
    fields: dict[str, Any] = {"source": ping.source, "type": JOB_FAILED, "kind": "state"}
    if ping.signal == "success" and not ping.status:
        return Event.parse(fields | {"resolved": True})
    title = job_title(JOB_FAILED, ping.source)
    facts = _facts(ping.status, took)
    body = facts or ping.body.strip()
    if facts and ping.body:
        body = Reason("%(first)s\n%(rest)s", first=facts, rest=ping.body)
    tags = {"exit_status": ping.status}
    return Event.parse(fields | {"title": title, "body": body, "severity": "error", "tags": tags})


def _facts(status: int | None, took: float | None) -> str:
    if not took:
        return Reason("Exit status %(status)s.", status=status) if status else ""
    if not status:
        return Reason("It ran for %(length)s.", length=format_duration(took))
    return Reason("Exit status %(status)s. It ran for %(length)s.", status=status, length=format_duration(took))


def _text(status: int, text: str) -> "Response":
    from starlette.responses import PlainTextResponse

    return PlainTextResponse(text, status, _HEADERS)


def _token(request: "Request", body: bytes) -> str | None:
    first: str = request.path_params["path"].partition("/")[0]
    return first if first.isascii() else None


def _addressed(call: Call, settings: PingSettings) -> tuple[str, list[str]]:
    """The source that the path names, by its token or by the ping key and its name, and the rest of the path."""
    first, *rest = call.request.path_params["path"].removesuffix("/").split("/")
    caller = call.hub.identify(first) if first.isascii() else None
    if caller and caller.source:
        return caller.source, rest
    keyed = settings.key and hmac.compare_digest(
        first.encode(errors="replace"), settings.key.get_secret_value().encode()
    )
    if keyed and rest and rest[0] in call.hub.settings.sources:
        return rest[0], rest[1:]
    raise NotFound("not found")


def _signal(rest: list[str]) -> dict[str, Any]:
    match rest:
        case []:
            return {}
        case ["start" | "fail" | "log" as word]:
            return {"signal": word}
        case [number] if re.fullmatch(r"[0-9]+", number):
            if len(number) > 3 or int(number) > 255:
                raise Refused("invalid url format")
            return {"status": int(number)}
    raise NotFound("not found")


async def receive(call: Call) -> "Response":
    table = call.hub.settings.inputs.get("ping")
    settings = table if isinstance(table, PingSettings) else PingSettings()
    source, rest = _addressed(call, settings)
    signal, rid = _signal(rest), call.request.query_params.get("rid")
    try:
        rid = str(uuid.UUID(rid)) if rid else None
    except ValueError:
        raise Refused("invalid uuid format") from None
    if settings.post_only and call.request.method != "POST":
        return _text(405, "only POST counts as a ping (inputs.ping.post_only)")
    body = _last_lines(call.body.decode(charset_of(call.request.headers.get("content-type", "")), "replace"))
    await call.hub.act("ping", {"source": source, "rid": rid, "body": body, **signal})
    return _text(200, "OK")


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [Jobs]


@hookimpl
def hushbell_inputs() -> list[Input]:
    summary = "A job's heartbeat: TOKEN, then nothing, /start, /fail, /log or /EXIT_STATUS"
    route = Route(("GET", "HEAD", "POST", "PUT"), "/{path:path}", receive, summary, "own", _token, _text)
    return [Input("ping", [route], "/ping", PingSettings)]
