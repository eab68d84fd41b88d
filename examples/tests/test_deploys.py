import pytest


@pytest.mark.parametrize(("language", "line"), [("en", "while v2 was being deployed"), ("zh-CN", "部署 v2 期间")])
def test_what_outlasts_a_deploy_is_told(hushbell_router, hushbell_clock, hushbell_channel, language, line):
    router = hushbell_router({"language": language})
    router.send(source="shop", type="deploy", title="v2")
    router.restart()
    receipt = router.send(source="shop", type="down", severity="error")
    assert (receipt.verdict, receipt.by) == ("held", "deploys")

    hushbell_clock.advance("5m")
    [notification] = hushbell_channel.sent
    assert line in notification.body


def test_a_critical_alert_does_not_wait(hushbell_router):
    router = hushbell_router()
    router.send(source="shop", type="deploy", title="v2")
    assert router.send(source="shop", type="down", severity="critical").verdict == "passed"
