"""Keep a report on several like problems from saying a sentence twice."""

from collections.abc import Iterable, Iterator

from minrisk.language import tr
from minrisk.report.blocks import (
    Block,
    Citation,
    Heading,
    Lesson,
    Paragraph,
    Picture,
    Table,
    prose,
    together,
)

_FULL_STOPS = (".", "。")


class Repeats:
    """Remembers each sentence, with the title of the last problem that it was said of."""

    def __init__(self) -> None:
        self.titles: dict[Paragraph, str] = {}

    def removed(self, blocks: Iterable[Block], title: str) -> Iterator[Block]:
        """The blocks of the problem `title`, with whatever was said before cut or reworded."""
        found = list(blocks)
        for i, block in enumerate(found):
            if isinstance(block, Paragraph):
                said = (self._anew(each, title, found, i) for each in block.sentences)
                yield from together(filter(None, said))
            else:
                yield block

    def _anew(
        self, sentence: Paragraph, title: str, blocks: list[Block], place: int
    ) -> Paragraph | None:
        earlier, self.titles[sentence] = self.titles.get(sentence), title
        *start, end = sentence.spans
        if earlier is not None and isinstance(end, Lesson):
            return None
        if earlier in (None, title):
            return sentence
        if Citation() in sentence.spans:
            caption = next(b.caption for b in blocks[place:] if isinstance(b, Table | Picture))
            return prose('{what}, for "{title}": see {exhibit}.', what=caption, title=title)
        if isinstance(end, str) and end.endswith(_FULL_STOPS):
            # A fact that holds again must still be stated.
            return Paragraph((*start, end[:-1] + tr(' (as for "{title}").', title=earlier)))
        # What is left leads into formulas, which speak for themselves the second time.
        if blocks[place] == sentence and isinstance(heading := blocks[place - 1], Heading):
            return prose('{what}, for "{title}":', what=heading.text, title=title)
        return None
