"""Writing pages, given as bytes by name, in each form that a saved source may take."""

import io
import tarfile
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

SITE = "http://shop.example/"  # a WARC record has HTTP headers only under such a name


def folder(path, pages):
    for name, body in pages.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(body)


def zipped(path, pages):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, body in pages.items():
            archive.writestr(name, body)


def tarred(path, pages):
    with tarfile.open(path, "w:gz") as archive:
        for name, body in pages.items():
            member = tarfile.TarInfo(name)
            member.size = len(body)
            archive.addfile(member, io.BytesIO(body))


def warc(path, pages, status="200 OK"):
    with path.open("ab") as file:
        writer = WARCWriter(file, gzip=path.suffix == ".gz")
        for name, body in pages.items():
            headers = StatusAndHeaders(status, [("Content-Type", "text/html; charset=gbk")], "HTTP/1.1")
            record = writer.create_warc_record(name, "response", io.BytesIO(body), len(body), http_headers=headers)
            writer.write_record(record)


def parquet(path, pages):
    pq.write_table(pa.table({"URL": list(pages), "html": list(pages.values())}), path)
