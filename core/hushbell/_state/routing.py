"""From an alert to its rule and its channels."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

from msgspec import Struct

from hushbell._config.config import Config
from hushbell._spec.alert import Alert
from hushbell._spec.event import Severity
from hushbell._spec.match import MatchIndex
from hushbell._spec.reason import Packed, Reason, placed, unpack
from hushbell._spec.settings import Rule
from hushbell._state.memory import Memory
from hushbell._state.records import Record

_DEEPEST = 4  # names that stand for names
_NAME = attrgetter("name")


class Pointer(Struct, frozen=True, gc=False):
    """What a name such as a rota's stands for now, what an escalation adds to that, and why."""

    channels: tuple[str, ...]
    escalate_to: tuple[str, ...]
    reason: Packed


class Routing:
    """The rules, with each one's channels worked out ahead."""

    def __init__(self, config: Config, memory: Memory) -> None:
        settings = self._settings = config.settings
        self._memory, self._names = memory, config.names
        self._renamed: dict[str, str] = memory.get("_renamed", "channels", {})
        self._default = [config.default_rule]
        self.rules = {rule.name: rule for rule in (config.default_rule, *settings.rules)}
        self._floor = {name: channel.min_severity for name, channel in settings.channels.items()}
        self._index: MatchIndex[Rule] = MatchIndex()
        for number, rule in enumerate(settings.rules):
            self._index.add(f"{number:09}", rule.match, rule)
        self._timed = any(rule.daily or rule.weekdays for rule in settings.rules)
        self._work_out()

    def rule_of(self, alert: Alert) -> Rule:
        """Return an alert's rule, or the default one if that has been removed."""
        return self.rules.get(alert.rule, self._default[0])

    def match(self, alert: Alert) -> list[Rule]:
        """The rule that decides, then those that it continues to."""
        if not self._settings.rules:
            return self._default
        found = self._index.find(alert)
        if self._timed:
            found = [rule for rule in found if self._is_in_force(rule, alert)]
        if len(found) == 1:
            return found
        for count, rule in enumerate(found, 1):
            if not rule.proceed:
                return found[:count]
        return found or self._default

    def channels(self, alert: Record, rules: list[Rule] | None = None) -> list[str]:
        rules = rules or self.match(alert)
        if len(rules) == 1 and not alert.added_channels:
            return self._plain[rules[0].name, alert.severity][:]
        return self.wanting([*self._reach(rules), *alert.added_channels], alert.severity)

    def records_only(self, alert: Record) -> bool:
        if self._channels.get(alert.rule) or alert.added_channels:
            return False
        return self._routing.isdisjoint(map(_NAME, self.match(alert)))

    def default_channels(self, alert: Record) -> list[str]:
        return self.channels(alert, self._default)

    def escalate_to(self, alert: Record) -> list[str]:
        return self.expand([name for rule in self.match(alert) for name in rule.escalate_to], escalation=True)

    def wanting(self, names: Iterable[str], severity: Severity) -> list[str]:
        floor = self._floor
        return [name for name in dict.fromkeys(names) if name in floor and severity >= floor[name]]

    def knows(self, name: str) -> bool:
        known = self._names, self._floor, self._settings.groups, self._renamed
        return name == "default" or any(name in names for names in known)

    def unpaid(self, channels: Iterable[str]) -> list[str]:
        return [name for name in channels if name in self._floor and not self._settings.channels[name].paid]

    def expand(self, names: Sequence[str], *, escalation: bool = False, depth: int = 0) -> list[str]:
        """The channels behind names, as they stand now. A name that nothing has pointed stands for all it may."""
        found: list[str] = []
        for name in names:
            if name not in self._names:
                found += self._settings.expand([name]) or self._settings.expand([self._renamed.get(name, "")])
            elif depth < _DEEPEST:
                pointer: Pointer = self._memory.get("_names", name) or Pointer(self._names[name], (), "")
                behind = pointer.channels + pointer.escalate_to if escalation else pointer.channels
                channels = self.expand(behind, escalation=escalation, depth=depth + 1)
                found += channels if escalation else self.unpaid(channels)
        return list(dict.fromkeys(found))

    def point(self, name: str, pointer: Pointer) -> None:
        if self._memory.get("_names", name) != pointer:
            self._memory.put("_names", name, pointer)
            self._work_out()

    def explain(self, alert: Record) -> list[str]:
        """Why the names in an alert's rules stand for the channels that they do."""
        lines: list[str] = []
        for name in (n for rule in self.match(alert) for n in rule.channels if n in self._names) if self._names else ():
            pointer: Pointer | None = self._memory.get("_names", name)
            if pointer and pointer.reason:
                lines.append(placed(name, unpack(pointer.reason)))
            if not any(self._channels[rule.name] for rule in self.match(alert)):
                lines.append(Reason("%(name)s: it stands for nobody now, so the default group is told", name=name))
        return lines

    def _is_in_force(self, rule: Rule, alert: Alert) -> bool:
        """Return whether a rule's hours hold now, or for an alert that is no news, when it was last told."""
        if not (rule.daily or rule.weekdays):
            return True
        at = self._memory.now if alert.is_news or alert.told_at is None else alert.told_at
        return any(start <= at < end for start, end in rule.stretches(at, self._settings.timezone))

    def _work_out(self) -> None:
        self._channels = {name: self.expand(rule.channels) for name, rule in self.rules.items()}
        self._routing = {
            name for name, rule in self.rules.items() if self._channels[name] or self._names.keys() & rule.channels
        }
        self._plain = {(name, s): self.wanting(self._reach([r]), s) for name, r in self.rules.items() for s in Severity}

    def _reach(self, rules: list[Rule]) -> list[str]:
        """Return the rules' channels. If they name people or rotas who reach nobody, the default group stands in."""
        found = [name for rule in rules for name in self._channels[rule.name]]
        return found or self._channels["default"] * any(rule.name in self._routing for rule in rules)
