from hushbell_plugins.inputs.alertmanager._labels import event_fields, fingerprint


def test_addresses_lose_their_credentials_and_the_fingerprint_stays():
    labels = {"alertname": "ProbeFailed", "instance": "https://me:s3cret@site.example/up", "secret": "tls-cert"}
    annotations = {"summary": "https://me:s3cret@site.example is down", "runbook": "http://wiki/?token=s3cret"}
    fields = event_fields(labels, annotations, "http://me:s3cret@prometheus/graph")
    assert "s3cret" not in str(fields)
    assert (fields["source_ref"], fields["tags"]["secret"]) == ("https://site.example/up", "tls-cert")
    assert fields["dedup_key"] == fingerprint(labels)
