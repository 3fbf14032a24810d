from catalogue import books, detail, page, without

from untemplate.engine.page.document import parse
from untemplate.engine.template.cluster import name_templates, signature


def test_optional_blocks_and_longer_lists_do_not_split_a_template():
    def listing(rows):
        cell = "<tr><td><a><img></a></td><td><div><h3><a>x</a></h3><p><span>y</span></p></div></td></tr>"
        return page("All", f"<form><select><option>a</select></form><table>{cell * rows}</table>")

    one, two = books(2)
    pages = [detail(one), detail(without(two, "author", "isbn")), detail(two, "<p>Sale</p>"), listing(1), listing(200)]
    names = name_templates([signature(parse(html)) for html in pages])
    assert names[0] == names[1] == names[2] != names[3] == names[4]
    assert name_templates([signature(parse(html)) for html in pages[::-1]]) == names[::-1]


def test_a_signature_is_the_one_that_released_wrappers_hold():
    found = signature(parse("<div><h1>A</h1><ul><li>b</li></ul></div>"))
    assert found.startswith("js91c8ZIy1UEdAglJky5DUHINGuhW81vWYaZcHNmQwnhIB8z")
