import pytest


@pytest.mark.parametrize(
    ("language", "idle", "busy"),
    [("en", "Nothing is being deployed", "alerts wait until"), ("zh-CN", "没有正在进行的部署", "暂缓至")],
)
def test_the_page_lists_a_deploy(hushbell_server, language, idle, busy):
    server = hushbell_server({"language": language})
    assert idle in server.http.get("/deploys").text
    server.send(source="shop", type="deploy", title="<v2>")
    page = server.http.get("/deploys").text
    assert busy in page and "&lt;v2&gt;" in page
