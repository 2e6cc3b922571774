"""Access control: the allowed host names and the token."""

import hmac
import ipaddress
import os
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, urlsplit

import platformdirs

from server.errors import ServerError

TOKEN_VARIABLE = "DRAWTOOL_TOKEN"
_MIN_TOKEN_LENGTH = 16
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Address:
    """The listening address and the external URL.

    `port=None` selects the first free port from 5006. `public_url` is the URL of a reverse
    proxy, in which `{port}` is a placeholder for the bound port. `accepts_any_host` is for a
    proxy whose host name is unknown: the token and a same-origin request are still required.
    """

    host: str = "127.0.0.1"
    port: int | None = None
    prefix: str = ""
    allowed_hosts: tuple[str, ...] = ()
    public_url: str | None = None
    accepts_any_host: bool = False

    def __post_init__(self) -> None:
        if self.is_wildcard and not (self.allowed_hosts or self.public_url):
            raise ServerError(
                f"The host {self.host!r} listens on every interface. Specify the host name that "
                "clients use with --allow-host NAME."
            )
        if not all(
            segment.replace("-", "").replace("_", "").isalnum()
            for segment in self.path.split("/")[1:]
        ):
            raise ServerError(
                f"The prefix {self.prefix!r} may contain only letters, digits, -, _ and /."
            )
        if self.public_url and not self.public_url.startswith(("http://", "https://", "/")):
            raise ServerError(
                f"The public URL {self.public_url!r} must start with https://, http:// or /."
            )

    @property
    def path(self) -> str:
        """`prefix` with a leading slash and no trailing slash; empty for the root."""
        return f"/{self.prefix.strip('/')}".rstrip("/")

    @property
    def is_wildcard(self) -> bool:
        return self.host in ("", "0.0.0.0", "::")

    @property
    def is_private(self) -> bool:
        """Whether only this machine can reach the server."""
        return self.host in _LOOPBACK_HOSTS and not (self.allowed_hosts or self.public_url)

    @property
    def host_names(self) -> set[str]:
        """The host names that a request may use."""
        configured_hosts = [*self.allowed_hosts, *([] if self.is_wildcard else [self.host])]
        public_host = urlsplit(self.public_url or "").netloc
        return {*_LOOPBACK_HOSTS, *map(parse_host_name, [*configured_hosts, public_host])} - {""}

    def format_url(self, port: int) -> str:
        if self.public_url:
            return self.public_url.replace("{port}", str(port)).rstrip("/") + "/"
        name = parse_host_name(self.allowed_hosts[0]) if self.is_wildcard else self.host
        return f"http://{f'[{name}]' if ':' in name else name}:{port}{self.path}/"


def parse_host_name(host: str) -> str:
    """Return the Host header value `host` without its port, or "" if it is malformed."""
    try:
        return str(ipaddress.ip_address(host))
    except ValueError:
        pass
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _load_or_generate_token() -> str:
    token = os.environ.get(TOKEN_VARIABLE)
    if token is not None and len(token) < _MIN_TOKEN_LENGTH:
        raise ServerError(
            f"{TOKEN_VARIABLE} must have at least {_MIN_TOKEN_LENGTH} characters, not {len(token)}."
        )
    return token or secrets.token_hex(24)


@dataclass(frozen=True)
class AccessKeys:
    """The `token` in the printed URL, and the `resume_key` for reconnecting after a restart."""

    token: str = field(default_factory=_load_or_generate_token)
    resume_key: str | None = None

    @classmethod
    def from_subject(cls, subject: str | None) -> AccessKeys:
        """Create keys whose `resume_key` depends only on the user's secret and `subject`."""
        if subject is None or TOKEN_VARIABLE in os.environ:
            return cls()
        try:
            return cls(
                resume_key=hmac.new(
                    _load_or_create_user_secret(), os.fsencode(subject), "sha256"
                ).hexdigest()
            )
        except OSError:
            return cls()  # no writable state directory: a restart requires the new URL

    @property
    def query_string(self) -> str:
        return f"?token={quote(self.token, safe='')}"

    def verify_key(self, candidate: bytes) -> bool:
        """Return whether `candidate` equals either key, comparing in constant time."""
        keys = filter(None, (self.token, self.resume_key))
        return any(hmac.compare_digest(candidate, key.encode()) for key in keys)


def _load_or_create_user_secret() -> bytes:
    path = Path(platformdirs.user_state_dir("drawtool", ensure_exists=True)) / "secret"
    path.touch(mode=0o600)
    if len(secret := path.read_bytes()) < 32:
        path.write_bytes(secret := secrets.token_bytes(32))
    return secret
