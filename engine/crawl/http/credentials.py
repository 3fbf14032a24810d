"""What a site is sent to log the crawler in. The values live only in memory."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Credentials:
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    cookies: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: tuple[bytes, ...] = field(default=(), repr=False)

    def redact(self, content: bytes) -> bytes:
        """Some sites print the visitor's token in the page, which is about to be stored."""
        for secret in self.secrets:
            content = content.replace(secret, b"REDACTED")
        return content
