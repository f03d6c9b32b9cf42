from typing import Iterable, Iterator

from splitter import LineSplitter


def lines(chunks: Iterable[bytes]) -> Iterator[str]:
    splitter = LineSplitter()
    for chunk in chunks:
        yield from splitter.feed(chunk.decode("utf-8", "replace"))
    yield from splitter.close()


def matching(chunks: Iterable[bytes], word: str) -> Iterator[str]:
    return (line for line in lines(chunks) if word in line)
