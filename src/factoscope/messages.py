"""Sentences for users: written in English, and translated through the catalogues in `locale/`."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from numbers import Real
from typing import Any, Self

LANGUAGES = ("en", "fr")

# Terminal escapes, line breaks, direction overrides, and what XML cannot hold.
CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


class Message(str):
    """An English sentence that remembers its template and fields, so that it can be translated later."""

    template: str
    fields: dict[str, object]

    def __new__(cls, template: str, fields: dict[str, object]) -> Self:
        message = super().__new__(cls, template.format(**fields))
        message.template, message.fields = template, fields
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.template, self.fields)


class _DecimalComma:
    def __init__(self, value: Real) -> None:
        self.value = value

    def __repr__(self) -> str:
        return repr(self.value)

    def __format__(self, spec: str) -> str:
        text = format(self.value, spec)
        return text.replace(",", "\u202f").replace(".", ",").replace("%", "\u202f%")


def say(template: str, /, **fields: object) -> Message:
    """Fill a `str.format` template. The template is a literal: it is the key in the catalogues."""
    return Message(template, fields)


def translate(text: str, language: str) -> str:
    """Give a `Message` in `language`. Any other text is the user's own, and stays as it is."""
    if language == "en" or not isinstance(text, Message):
        return str(text)
    fields = {name: _translate_field(value, language) for name, value in text.fields.items()}
    return catalogue(language).get(text.template, text.template).format(**fields)


def _translate_field(value: object, language: str) -> object:
    if isinstance(value, ValueError) and value.args:
        value = value.args[0]  # a refusal that is passed on
    if isinstance(value, str):
        return translate(value, language)
    return _DecimalComma(value) if isinstance(value, Real) else value


@cache
def catalogue(language: str) -> dict[str, str]:
    """English template -> template in `language`, from one file per package."""
    entries: dict[str, str] = {}
    for file in (files("factoscope") / "locale" / language).iterdir():
        entries |= tomllib.loads(file.read_text(encoding="utf-8"))
    return entries


def listed(names: Iterable[object], most: int = 8) -> str:
    """Join names with commas, counting those past `most`."""
    texts = [str(name) for name in names]
    if len(texts) <= most + 1:
        return ", ".join(texts)
    return say("{names} and {count:,} more", names=", ".join(texts[:most]), count=len(texts) - most)


def printable(text: object) -> str:
    """Spell out control characters, so that users' text cannot drive a terminal."""
    return CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))
