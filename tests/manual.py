"""Reads a page of the manual: its links, its command lines and its examples."""

import re
import shlex
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

_JOINS = {"|", "&&", "||", ";", "&", "(", ")"}


class Block(NamedTuple):
    language: str
    code: str
    output: str
    """The plain block that follows it with no words between: some of what its first command prints."""


class Page:
    def __init__(self, path: Path):
        self.path = path
        self._tokens = MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))
        self._spans = [child for token in self._tokens for child in token.children or ()]

    @property
    def anchors(self):
        """As GitHub names the headings."""
        titles = (text.content for start, text in pairwise(self._tokens) if start.type == "heading_open")
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    @property
    def links(self):
        """The file and the anchor of each relative link or picture."""
        addresses = (
            urlsplit(address) for span in self._spans if (address := span.attrGet("href") or span.attrGet("src"))
        )
        local = (address for address in addresses if not address.scheme)
        return [(self.path.parent / unquote(link.path or self.path.name), link.fragment) for link in local]

    @property
    def mentions(self):
        """The code within sentences and tables."""
        return [span.content for span in self._spans if span.type == "code_inline"]

    @property
    def blocks(self):
        return [
            Block(
                token.info, token.content, after.content if after and after.type == "fence" and not after.info else ""
            )
            for token, after in pairwise([*self._tokens, None])
            if token.type == "fence"
        ]


def shell_lines(code):
    return [line for line in code.replace("\\\n", " ").splitlines() if line.strip()]


def commands(line):
    """The words of each command in a line of shell, with its redirections and without its assignments."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    for is_join, group in groupby(lexer, _JOINS.__contains__):
        words = list(group)
        while words and re.match(r"[A-Z_]+=", words[0]):
            del words[0]
        if words and not is_join:
            yield [words[0].removeprefix(".venv/bin/"), *words[1:]]
