"""MQTT: topics of one broker, each read through a mapping."""

from hushbell import Hub, Processor, Settings, Task, hookimpl
from hushbell_plugins.inputs.mqtt.memory import MqttMemory
from hushbell_plugins.inputs.mqtt.settings import WithMqtt


async def read_mqtt(hub: Hub) -> None:
    if broker := hub.settings.section(WithMqtt).mqtt:
        from hushbell_plugins.inputs.mqtt.subscriber import Subscriber

        await Subscriber(hub, broker).run()


@hookimpl
def hushbell_settings() -> list[type[Settings]]:
    return [WithMqtt]


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [MqttMemory]


@hookimpl
def hushbell_tasks() -> list[Task]:
    return [read_mqtt]
