"""Who may use the server: the checks of `Host`, `Origin` and the key."""

from dataclasses import dataclass, field
from functools import lru_cache
from hmac import compare_digest
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from starlette.requests import Request

from offenseval.server.bodies import RequestError


@dataclass(frozen=True)
class Access:
    """The rules for a request.

    Parameters
    ----------
    key : what clients must send, or None.
    loopback : whether the server listens on loopback alone.
    hosts : names besides loopback's that `Host` may give. A server on another address also
        takes any IP address there, and with no `hosts` any name.
    origins : other sites whose pages may call the server.
    """

    key: str | None = field(repr=False)
    loopback: bool
    hosts: frozenset[str]
    origins: frozenset[str]

    def check_site(self, request: Request) -> None:
        """Refuse a request that another site's page has made a browser send."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        # A site can point its own name at 127.0.0.1, and its pages then have the server's origin.
        if not self._answers_to(host_name(host)):
            raise RequestError(
                "The Host header does not name this server. Use localhost, or start the server "
                "with --trust-host NAME.",
                403,
            )
        if origin is not None and origin not in self.origins:
            site = origin.partition("://")[2].lower()
            if site != host.lower() and site not in self.hosts:  # a proxy may rewrite Host
                raise RequestError(
                    "Pages of other sites may not call this server, unless it is started with "
                    "--trust-origin URL.",
                    403,
                )

    def check_key(self, request: Request) -> None:
        """Refuse a request that lacks the key, if the server has one."""
        if self.key is None:
            return
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self._is_key(token):
            return
        if self._is_key(request.headers.get("x-goog-api-key")):
            return
        # A key has no spaces, so a space is a plus sign that the client did not escape.
        if not self._is_key(request.query_params.get("key", "").replace(" ", "+")):
            raise RequestError(
                "The key is missing or wrong. Send it as the header 'Authorization: Bearer KEY', "
                "or as ?key=KEY.",
                401,
                headers={"WWW-Authenticate": 'Bearer realm="offenseval"'},
            )

    def _answers_to(self, name: str) -> bool:
        if is_loopback(name) or name in self.hosts:
            return True
        return not self.loopback and (not self.hosts or _address(name) is not None)

    def _is_key(self, given: str | None) -> bool:
        return bool(given and self.key and compare_digest(given.encode(), self.key.encode()))


@lru_cache(64)
def host_name(host: str) -> str:
    """Return the name or address in `host`, without its port, or "" if it is malformed.

    >>> host_name("[::1]:8080"), host_name("Example.org"), host_name("example.org@localhost")
    ('::1', 'example.org', '')
    """
    try:
        parts = urlsplit(f"//{host}")
    except ValueError:
        return ""
    return parts.hostname or "" if parts.netloc == host and "@" not in host else ""


@lru_cache(64)
def is_loopback(name: str) -> bool:
    """Say whether a name or an address always means this computer."""
    address = _address(name)
    return name == "localhost" if address is None else address.is_loopback


def _address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None
