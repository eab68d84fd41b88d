"""From an alert to its rule and its channels."""

from collections.abc import Iterable

from msgspec.structs import replace

from hushbell._config.config import Config
from hushbell._spec.alert import Alert
from hushbell._spec.event import Severity
from hushbell._spec.match import MatchIndex
from hushbell._spec.settings import Rule
from hushbell._state.records import Record


def as_shown(alert: Record) -> Record:
    """The alert with its enrichment laid over it, unless it has worsened or escalated since."""
    enriched = alert.enriched
    if enriched is None:
        return alert
    tags = {**enriched.tags, **alert.tags}
    lowered = enriched.severity
    if lowered and lowered < alert.severity <= enriched.for_severity and not alert.escalated:
        return replace(alert, severity=lowered, tags=tags | {"ai_severity_from": str(alert.severity)})
    return replace(alert, tags=tags)


class Router:
    def __init__(self, config: Config) -> None:
        settings = config.settings
        self._settings = settings
        self._default = [config.default_rule]
        self.rules = {rule.name: rule for rule in (config.default_rule, *settings.rules)}
        self._channels = {name: settings.expand(rule.channels) for name, rule in self.rules.items()}
        self._floor = {name: channel.min_severity for name, channel in settings.channels.items()}
        self._plain = {(rule, s): self.wanting(names, s) for rule, names in self._channels.items() for s in Severity}
        self._index: MatchIndex[Rule] = MatchIndex()
        for number, rule in enumerate(settings.rules):
            self._index.add(f"{number:09}", rule.match, rule)

    def rule_of(self, alert: Alert) -> Rule:
        """A closed alert may name a rule that has since been removed."""
        return self.rules.get(alert.rule, self._default[0])

    def match(self, alert: Alert) -> list[Rule]:
        """The rule that decides, then those that it continues to."""
        found = self._index.find(alert)
        for count, rule in enumerate(found, 1):
            if not rule.proceed:
                return found[:count]
        return found or self._default

    def channels(self, alert: Record, rules: list[Rule] | None = None) -> list[str]:
        rules = rules or self.match(alert)
        if len(rules) == 1 and not alert.added_channels:
            return self._plain[rules[0].name, alert.severity][:]
        names = [name for rule in rules for name in self._channels[rule.name]]
        return self.wanting([*names, *alert.added_channels], alert.severity)

    def records_only(self, alert: Record) -> bool:
        return not (
            self._channels[alert.rule]
            or alert.added_channels
            or any(self._channels[rule.name] for rule in self.match(alert))
        )

    def default_channels(self, alert: Record) -> list[str]:
        return self.channels(alert, self._default)

    def escalation(self, alert: Record) -> list[str]:
        return self._settings.expand([name for rule in self.match(alert) for name in rule.escalate_to])

    def wanting(self, names: Iterable[str], severity: Severity) -> list[str]:
        floor = self._floor
        return [name for name in dict.fromkeys(names) if name in floor and severity >= floor[name]]
