import shutil

import pytest
from crawl.servers import Reply, page, redirect

from untemplate.schemas.errors import InputError
from untemplate.tasks.fetch.sample import sample_pages


def test_a_folder_and_its_archive_give_the_same_sample(tmp_path):
    (folder := tmp_path / "pages").mkdir()
    for number in range(30):
        (folder / f"{number}.html").write_text(page(number))
        (folder / f"{number}.png").write_bytes(b"")
    sample = sample_pages(str(folder), 10)
    assert len(sample) == 10
    assert sample == sample_pages(shutil.make_archive(tmp_path / "all", "zip", folder), 10)
    assert [sampled.name for sampled in sample_pages(str(folder / "3.html"), 10)] == ["3.html"]


@pytest.mark.slow
def test_a_url_gives_that_page_alone(serve):
    server = serve({"/old": redirect("/new"), "/new": page("new", "/other")})
    [found] = sample_pages(f"{server.url}/old", 10)
    assert (found.name, found.body.decode()) == (f"{server.url}/new", page("new", "/other"))
    assert [asked.path for asked in server.log] == ["/robots.txt", "/old", "/new"]


@pytest.mark.parametrize(
    ("routes", "reason"),
    [({"/robots.txt": "User-agent: *\nDisallow: /"}, "forbidden by robots.txt"), ({"/": Reply(code=404)}, "HTTP 404")],
)
def test_a_url_without_a_page_is_bad_input(serve, routes, reason):
    with pytest.raises(InputError, match=reason):
        sample_pages(serve(routes).url, 10)


def test_a_path_without_pages_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="it is empty"):
        sample_pages(str(tmp_path), 10)
    with pytest.raises(InputError, match="does not exist"):
        sample_pages(str(tmp_path / "none"), 10)
    (tmp_path / "cut.zip").write_bytes(b"PK")
    with pytest.raises(InputError, match=r"cut\.zip: cannot be read"):
        sample_pages(str(tmp_path), 10)
