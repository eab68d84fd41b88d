import ssl
import subprocess

import pytest

from hushbell import Broken, Sent
from hushbell_channels.webhook import Webhook
from support import program


@pytest.fixture
def certificate(tmp_path):
    """One file with a key and a self-signed certificate for loopback."""
    path = tmp_path / "server.pem"
    options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=t -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), "req", *options.split(), "-keyout", path, "-out", path], check=True)
    return path


@pytest.mark.parametrize(
    ("kind", "variable"), [("webhook", "SSL_CERT_FILE"), ("json", "REQUESTS_CA_BUNDLE"), ("mail", "SSL_CERT_FILE")]
)
def test_an_unknown_certificate_needs_an_operator(
    certificate, mock, mailbox, apprise, note, monkeypatch, kind, variable
):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    server = mock()
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    channel = {
        "webhook": lambda: Webhook(Webhook.Settings(url=f"https://127.0.0.1:{server.port}")),
        "json": lambda: apprise(f"jsons://127.0.0.1:{server.port}"),
        "mail": lambda: apprise(mailbox(tls_context=tls).url.replace("mailto:", "mailtos:")),
    }[kind]
    assert channel().send(note()) == Broken("the server's TLS certificate is not valid for it, or not trusted")
    monkeypatch.setenv(variable, str(certificate))
    assert isinstance(channel().send(note()), Sent)
