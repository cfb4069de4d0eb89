import httpx
import pytest

from jevk.judges.transports import endpoint


@pytest.fixture
def outside(monkeypatch):
    """Stands in for the network: the requests that would have left, with the proxy that each would use."""
    sent = []

    def transport(proxy, trust):
        def respond(request):
            request.proxy = proxy
            sent.append(request)
            return httpx.Response(200, stream=httpx.ByteStream(b'{"answers": {"q1": {"noul": 0.8}}}'))

        return httpx.MockTransport(respond)

    monkeypatch.setattr(endpoint, "transport", transport)
    return sent
