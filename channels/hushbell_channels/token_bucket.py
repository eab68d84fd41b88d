"""`rate_limit = "20/1m"`: 20 tokens, full at first, refilled evenly. The provider's own limit applies as well."""

from hushbell import ChannelSettings, Limiter, LimiterContext, Limits, Pause, Rate, Reason, hookimpl

_ROUNDING = 1e-4
_PROVIDERS = Reason("the provider's limit")


class TokenBucket(Limiter):
    """Each bucket is stored as the time at which it will be full again."""

    name = "token_bucket"

    class Settings(ChannelSettings):
        rate_limit: Rate | None = None

    def applies(self, settings: Settings, limits: Limits) -> bool:
        return bool(settings.rate_limit or limits.rate)

    def check(self, ctx: LimiterContext[Settings]) -> Pause | None:
        for name, rate in _buckets(ctx):
            if ctx.state.get(name, ctx.now) > ctx.now + rate.period:
                # The clock has stepped back, or the period is shorter. The bucket is empty, and refills from here.
                ctx.state.set(name, ctx.now + rate.period, ttl=2 * rate.period)
        until, setting, rate = max(
            (
                (_full_at(name, rate, ctx) - rate.period + rate.period / rate.count, name, rate)
                for name, rate in _buckets(ctx)
            ),
            key=lambda bucket: bucket[0],
        )
        if until <= ctx.now + _ROUNDING:
            return None
        setting = _PROVIDERS if setting == _PROVIDERS else setting
        return Pause(
            until, Reason("token_bucket: no token is left (%(setting)s = %(rate)s)", setting=setting, rate=rate)
        )

    def count(self, ctx: LimiterContext[Settings], sends: int) -> None:
        for name, rate in _buckets(ctx):
            ctx.state.set(name, _full_at(name, rate, ctx) + sends * rate.period / rate.count, ttl=2 * rate.period)

    def status(self, ctx: LimiterContext[Settings]) -> dict[str, int]:
        left = [rate.count * (1 - (_full_at(name, rate, ctx) - ctx.now) / rate.period) for name, rate in _buckets(ctx)]
        return {"tokens": int(min(left) + _ROUNDING)}


def _buckets(ctx: LimiterContext[TokenBucket.Settings]) -> list[tuple[str, Rate]]:
    rates = {"rate_limit": ctx.settings.rate_limit, str(_PROVIDERS): ctx.limits.rate}
    return [(name, rate) for name, rate in rates.items() if rate]


def _full_at(name: str, rate: Rate, ctx: LimiterContext[TokenBucket.Settings]) -> float:
    stored: float = ctx.state.get(name, ctx.now)
    return min(max(stored, ctx.now), ctx.now + rate.period)


@hookimpl
def hushbell_limiters() -> list[type[Limiter]]:
    return [TokenBucket]
