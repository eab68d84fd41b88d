"""A hard cap on a channel's sends per calendar day."""

from datetime import datetime, time, timedelta
from typing import Self

from pydantic import Field, model_validator

from hushbell import ChannelSettings, Limiter, LimiterContext, Limits, Pause, Reason, hookimpl

_KEPT = 3 * 86400


class DailyBudget(Limiter):
    """Its state is the number of sends under each date."""

    name = "daily_budget"

    class Settings(ChannelSettings):
        daily_budget: int | None = Field(default=None, ge=0)

        @model_validator(mode="after")
        def _paid_needs_one(self) -> Self:
            if self.paid and self.daily_budget is None:
                raise ValueError(Reason("a paid channel must have a daily_budget"))
            return self

    def applies(self, settings: Settings, limits: Limits) -> bool:
        return settings.daily_budget is not None

    def check(self, ctx: LimiterContext[Settings]) -> Pause | None:
        today = ctx.local_now.date().isoformat()
        for day, sends in ctx.state.items():
            if day > today:
                # The clock has stepped back: those sends were today's, and must not use up a day that is to come.
                ctx.state.delete(day)
                self.count(ctx, sends)
        left = self.status(ctx)["budget"]
        # An edit is sent only if a whole fifth of the budget remains after it.
        if (5 * (left - 1) >= (ctx.settings.daily_budget or 0)) if ctx.editing else left > 0:
            return None
        midnight = datetime.combine(ctx.local_now.date() + timedelta(days=1), time(), ctx.local_now.tzinfo)
        if ctx.editing:
            return Pause(midnight.timestamp(), Reason("daily_budget: the last fifth of today's sends is not for edits"))
        reason = Reason(
            "daily_budget: today's sends are used up (daily_budget = %(budget)s)", budget=ctx.settings.daily_budget
        )
        return Pause(midnight.timestamp(), reason, alarm="budget_exhausted")

    def count(self, ctx: LimiterContext[Settings], sends: int) -> None:
        today = ctx.local_now.date().isoformat()
        ctx.state.set(today, max(0, ctx.state.get(today, 0) + sends), ttl=_KEPT)

    def status(self, ctx: LimiterContext[Settings]) -> dict[str, int]:
        return {"budget": max(0, (ctx.settings.daily_budget or 0) - ctx.state.get(ctx.local_now.date().isoformat(), 0))}


@hookimpl
def hushbell_limiters() -> list[type[Limiter]]:
    return [DailyBudget]
