"""Writes the prose in unpacked Debian packages to .txt files in the current folder. Usage: english_corpus.py ROOT"""

import gzip
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path


def zlib_streams(data: bytes, prefix: int) -> Iterator[bytes]:
    """Each follows `prefix` bytes, and may be followed by zeros."""
    while data:
        stream = zlib.decompressobj()
        yield stream.decompress(data[prefix:])
        data = stream.unused_data if prefix else stream.unused_data.lstrip(b"\0")


def r_strings(path: Path) -> str:
    """Of an R package's data: each has a tag that ends in 9, and then its length."""
    strings = []
    for record in zlib_streams(path.read_bytes(), prefix=4):
        for tag in re.finditer(rb"\0[\0\4][\0\x40\x80]\x09(\0...)", record, re.DOTALL):
            strings.append(record[tag.end() : tag.end() + int.from_bytes(tag[1], "big")].decode(errors="replace"))
    return "\n".join(strings)


def bible(folder: Path) -> str:
    markup = "".join(
        block.decode(errors="replace")
        for path in sorted(folder.glob("*.bzz"))
        for block in zlib_streams(path.read_bytes(), prefix=0)
    )
    return re.sub(r"<[^>]*>", " ", re.sub(r"</?w\b[^>]*>|<note.*?</note>", "", markup, flags=re.DOTALL))


def glosses(folder: Path) -> str:
    lines = (line for path in sorted(folder.glob("data.*")) for line in path.read_text().splitlines())
    return "\n".join(line.partition(" | ")[2] for line in lines)


def without_first_chapters(novels: str) -> str:
    """The openings of famous books are what people encipher to test a solver, so they are held out."""
    return re.sub(
        r"^chapter (?:1|i)$.*?(?=^chapter (?:2|ii)$)", "", novels, flags=re.IGNORECASE | re.MULTILINE | re.DOTALL
    )


def main(root: Path) -> None:
    packages = root / "usr/lib/R/site-library"
    texts = {
        "austen": without_first_chapters(r_strings(packages / "janeaustenr/data/Rdata.rdb")),
        "melville": r_strings(packages / "tokenizers/data/Rdata.rdb"),
        "bierce": gzip.decompress((root / "usr/share/dictd/devil.dict.dz").read_bytes()).decode(errors="replace"),
        "bible": bible(root / "usr/share/sword/modules/texts/ztext/engWEB2015eb"),
        "wordnet": glosses(root / "usr/share/wordnet"),
    }
    for name, text in texts.items():
        Path(f"{name}.txt").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
