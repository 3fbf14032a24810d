"""Fields that are read from running text. That is slow, so it waits until a page is known to be of the template."""

from untemplate.engine.page.data.nodes import DataNode
from untemplate.engine.page.text import text_of
from untemplate.engine.wrapper.page_rows import PageRows
from untemplate.engine.wrapper.records import Record, Value
from untemplate.engine.wrapper.template_reader import TemplateReader


def add_prose(reader: TemplateReader, page_rows: PageRows, records: dict[int, Record]) -> None:
    if not reader.prose:
        return
    from untemplate.engine.prose.reading import read_prose  # few wrappers need it

    for row, record in records.items():
        name = named.text if (named := reader.name_of(record)) else ""
        text, node = passages_of(page_rows, row), page_rows.starts[row] if page_rows.rows else page_rows.view.tree.body
        for rule, field in reader.prose:
            if rule.prose and node and (mentions := read_prose(rule.prose, text, name, field)):
                record[rule.field] = [
                    Value(mention.value, node, rule, None, mention.confidence, mention.sentence) for mention in mentions
                ]


def passages_of(page_rows: PageRows, row: int) -> list[str]:
    from untemplate.engine.prose.text import passages

    if page_rows.rows is None:
        return passages(page_rows.view.tree)
    if isinstance(start := page_rows.starts[row], DataNode):
        return [" ".join(word for node in start.traverse() for word in node.text().split())]
    return [" ".join(map(text_of, page_rows.elements(row)))]
