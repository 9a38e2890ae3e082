"""A program's output, as it streams by, cut into the lines that a reader would see."""

import codecs
import re
from collections.abc import Iterator

MAX_LINE = 1 << 20  # characters held at once; a longer line is read in overlapping pieces
_OVERLAP = 4096  # characters: more than a metric's name and value take

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([0-B])")
_OPENS_RECORD = re.compile(r"""\{\s*(?:['"]|$)""")
_STRINGS = re.compile(r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?""")
_WARNING = re.compile(r"\.py:\d+: \w*Warning: ")
_FRAME = re.compile(r'File "[^"]{1,500}", line \d')
_CODE = re.compile(r"[\w)\]][(\[]| = (?![-+.\deE]+\s*(?:,|$))|\*")  # a call or calculation


class Lines:
    """A dict that is printed over several lines comes as one. Quoted source code is left out."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._rest = ""
        self._record: list[str] = []
        self._depth = self._size = 0
        self._follows_warning = False
        self._source_margin: str | None = None  # within a traceback's frame

    def feed(self, chunk: bytes) -> Iterator[str]:
        *lines, self._rest = (self._rest + self._decoder.decode(chunk)).split("\n")
        if len(self._rest) > MAX_LINE:
            lines.append(self._rest)
            self._rest = f"_{self._rest[-_OVERLAP:]}"  # so that half a name is no name
        for line in lines:
            yield from self._joined(without_escapes(line).replace("\N{MINUS SIGN}", "-"))

    def finish(self) -> Iterator[str]:
        yield from self.feed(b"\n")
        yield from self._record

    def _is_source(self, line: str) -> bool:
        """Python quotes its source under a warning, and under each frame of a traceback."""
        if self._source_margin and line.startswith(self._source_margin):
            return True
        frame = _FRAME.search(line) if 'File "' in line else None
        self._source_margin = f"{line[: frame.start()]}  " if frame else None
        # A warning's format may leave the source out, so the line must also look like code.
        is_source = self._follows_warning and line.startswith("  ") and bool(_CODE.search(line))
        self._follows_warning = "Warning: " in line and bool(_WARNING.search(line))
        return is_source

    def _joined(self, line: str) -> Iterator[str]:
        if self._is_source(line):
            return
        if self._record and (self._size > MAX_LINE or not line.startswith(tuple(" \t}]\"'"))):
            yield from self._record  # it was no record after all
            self._record = []
        if not self._record:
            if "{" not in line or not _OPENS_RECORD.search(line) or line.endswith("}"):
                yield line
                return
            self._depth = self._size = 0
        bare = _STRINGS.sub("", line if self._record else line[line.index("{") :])
        self._depth += bare.count("{") - bare.count("}")
        self._size += len(line)
        self._record.append(line.rstrip("\r"))
        if self._depth <= 0:
            yield " ".join(self._record)
            self._record = []


def without_escapes(text: str) -> str:
    return _ESCAPES.sub("", text) if "\x1b" in text else text
