import pytest

from untemplate.engine.wrapper.links import LinkTargets

SAVED = LinkTargets([("shop/item/1.html", []), ("shop/item/2/index.html", []), ("a/3.html", []), ("b/3.html", [])])
CRAWLED = LinkTargets(
    [("https://shop.example/item?id=1", []), ("https://shop.example/new", ["https://shop.example/old"])]
)


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("item/1.html", "shop/item/1.html"),
        ("../shop/item/1.html?from=list", "shop/item/1.html"),
        ("/item/1", "shop/item/1.html"),
        ("https://shop.example/item/2/", "shop/item/2/index.html"),
        ("/3.html", None),
        ("item/9.html", None),
    ],
)
def test_a_link_finds_its_saved_page_unless_that_is_in_doubt(link, target):
    assert SAVED.find("shop/list.html", [link]) == target


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("https://www.shop.example/item?id=1", "https://shop.example/item?id=1"),
        ("https://shop.example/item?id=2", None),
        ("https://shop.example/old", "https://shop.example/new"),
        ("https://other.example/new", None),
    ],
)
def test_a_link_finds_its_crawled_page_on_the_same_host_alone(link, target):
    assert CRAWLED.find("https://shop.example/list", [link]) == target
