"""The page at which people play, with its script and styles. None of them holds a secret."""

from importlib.resources import files

from hn_env.picture import pages

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def assets() -> dict[str, tuple[str, str]]:
    """By path, the text and its media type."""

    def read(name: str) -> str:
        return (files(__package__) / "static" / name).read_text(encoding="utf-8")

    scripts = pages.script(), read("connection.js"), read("turn.js"), read("play.js")
    return {
        "/play": (read("play.html"), "text/html"),
        "/play.css": (read("play.css"), "text/css"),
        "/play.js": ("\n".join(scripts), "text/javascript"),
        "/play.svg": (read("play.svg"), "image/svg+xml"),
    }
