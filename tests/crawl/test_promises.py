import pytest

from untemplate.engine.crawl.promises import script_pager, total_in_text
from untemplate.engine.page.document import parse


@pytest.mark.parametrize(
    ("markup", "total"),
    [
        ("<p>Showing <b>1</b> to <b>20</b> of <b>1,480</b> results</p>", 1480),
        ("<p>1–20 von 1.480 Treffern</p>", 1480),
        ("<p>You have viewed 24 of 96 products</p>", 96),
        ("<div>第 1/24 页 <span>共 480 条</span></div>", 480),
        ("<h2>480 lamps found</h2>", 480),
        ("<h2>480 Jobs</h2>", 480),
        ("<p>Page 1 of 24</p>", None),
        ("<p>1-10 of 230 reviews</p><p>共 12 条评论</p>", None),
        ("<p>About 4,000 results</p><p>1-20 of 10,000+</p>", None),
        ("<ul><li>12 results</li><li>30 results</li></ul>", None),
        ("<p>Join us: over 10,000 jobs</p><script>'1-2 of 99'</script>", None),
    ],
)
def test_stated_totals(markup, total):
    assert total_in_text(parse(markup), "job") == total


@pytest.mark.parametrize(
    ("markup", "words"),
    [
        ("<nav><button>Next</button></nav>", "Next"),
        ('<a href="javascript:;">下一页</a>', "下一页"),
        ("<button>Load more</button>", "Load more"),
        ('<form class="pager"><input type="submit" value="Next"></form>', "Next"),
        ("<form><button>Next</button></form>", None),
        ("<nav><button disabled>Next</button></nav>", None),
        ('<div class="carousel"><nav><button>Next</button></nav></div>', None),
        ('<div class="pager"><a href="/1">1</a><a href="#">Next</a></div>', None),
        ('<button>Load more</button><a href="?page=2">Next</a>', None),
    ],
)
def test_pagers_that_need_a_script(markup, words):
    assert script_pager(parse(markup)) == words
