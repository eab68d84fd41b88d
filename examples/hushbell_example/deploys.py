"""Services stumble while they are deployed. Tell only what is still wrong afterwards."""

from pathlib import Path

from hushbell import (
    Alert,
    Context,
    Duration,
    Hold,
    Merge,
    Pass,
    Processor,
    ProcessorSettings,
    Reason,
    Severity,
    Verdict,
    hookimpl,
)


class Deploys(Processor):
    name = "deploys"
    after = "silence"

    class Settings(ProcessorSettings):
        grace: Duration = 300
        below: Severity = Severity.CRITICAL

    def process(self, alert: Alert, ctx: Context[Settings]) -> Verdict:
        if alert.type == "deploy":
            if ctx.event:
                deploy = {"version": alert.title, "until": ctx.now + ctx.settings.grace}
                ctx.state.set(alert.source, deploy, ttl=ctx.settings.grace)
            return Merge(Reason("a deploy is not a problem"))
        deploy = ctx.state.get(alert.source)
        if deploy is None or alert.told_at is not None or alert.severity >= ctx.settings.below:
            return Pass()
        ctx.remark(alert, "deploys", version=deploy["version"])
        reason = Reason("%(version)s is being deployed (deploys.grace)", version=deploy["version"])
        return Hold(until=deploy["until"], reason=reason)


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [Deploys]


@hookimpl
def hushbell_locales() -> list[Path]:
    return [Path(__file__).parent]
