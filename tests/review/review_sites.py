"""Generated sites: hostile detail pages, Chinese list pages in GBK, and a table."""

import csv
import html
import itertools
import random

from untemplate.flows.runner import DirectRunner
from untemplate.flows.stages import run_stages
from untemplate.tasks.job import Job
from untemplate.tasks.preflight import check_inputs

ATTACKS = """
<script>parent.document.title = "owned"; fetch("{outside}/fetch")</script><script src="{outside}/script.js"></script>
<link rel="stylesheet" href="{outside}/style.css"><link rel="preconnect" href="{outside}">
<link rel="prefetch" href="{outside}/prefetch"><meta http-equiv="refresh" content="30;url={outside}/refresh">
<style>@import "{outside}/import.css"; body {{ background: url({outside}/back.png); font-family: far }}
@font-face {{ font-family: far; src: url({outside}/font.woff) }}</style>
<img src="{outside}/img.png" srcset="{outside}/set.png 2x" onerror="parent.document.title = 'owned'">
<iframe src="{outside}/frame"></iframe><object data="{outside}/object"></object>
<video poster="{outside}/poster.png" src="{outside}/film"></video><svg><image href="{outside}/svg.png"/></svg>
<noscript><p title="</noscript><link rel=preconnect href={outside}>"></p></noscript>
<div style="background: url({outside}/inline.png)">
<a href="{outside}/link" ping="{outside}/ping">Special offer</a></div>
<form action="{outside}/form"><button autofocus>Subscribe</button></form><b data-untemplate="value">Decoy</b>
"""
DETAIL = """<!doctype html><html><head><title>{name}</title></head><body>{attacks}
<div style="height: 3000px">Advertisement</div><h1>{name}</h1>
<div class="tab" style="display: none"><p class="street">{street}</p></div>
<p class="contact">Phone: {phone}</p><div style="height: 1000px">About us</div></body></html>"""
LIST = """<html><head><meta http-equiv="Content-Type" content="text/html; charset=gb2312"><title>餐馆列表</title></head>
<body><h1>餐馆列表</h1><table><tr><th>名称</th><th>地址</th><th>电话</th></tr>{rows}</table></body></html>"""
ROW = '<tr class="row"><td class="n">{name}</td><td class="s">{street}</td><td class="p">{phone}</td></tr>'
PROJECT = """entity = "inn"
seeds = "seeds.csv"
sites = [
    { name = "guide", source = "guide" },
    { name = "点评", source = "lists" },
    { name = "hostels", source = "hostels" },
    { name = "register", source = "register.csv" },
]
[fields]
name = {}
street = {}
phone = { type = "phone" }
"""
# No seed is on this site, and nothing on it says what its values are.
HOSTEL = """<!doctype html><html><head><title>Beds</title></head><body><div class="a"><a href="/">Beds</a></div>
<div class="b"><div class="c">{name}</div><div class="d">Where: {street}</div><div class="e">{beds} beds</div></div>
</body></html>"""
HOSTELS = [
    {"name": f"{first} {second}", "street": f"{3 + 7 * n} {second} Lane", "beds": str(11 + 3 * n)}
    for n, (first, second) in enumerate(itertools.product(["Amber", "Quiet", "Northern"], ["Heron", "Mill", "Anchor"]))
]
MARKUP = "<img src=x onerror=alert(1)>"
FORMULA = "=1+1"


def generate_inns():
    chance = random.Random(0)

    def word(letters):
        return "".join(chance.sample(letters, 4))

    return [
        {
            "name": word("喆金玉满堂福禄寿喜春夏秋冬东南西北") + "酒家",
            "street": f"{word('长江黄河泰山华岳建国和平')}路{n + 1}号",
            "phone": f"010-{chance.randint(10**7, 10**8 - 1)}",
        }
        for n in range(60)
    ]


def write_table(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])


def write_project(folder, outside):
    inns = generate_inns()
    for name in ("guide", "lists", "hostels"):
        (folder / name).mkdir()
    for n, inn in enumerate(inns[:40]):
        page = DETAIL.format(attacks=ATTACKS.format(outside=outside), **inn)
        (folder / "guide" / f"{n}.html").write_text(page, encoding="utf-8")
    for n in range(20, 60, 8):
        rows = "".join(ROW.format(**{k: html.escape(v) for k, v in inn.items()}) for inn in inns[n : n + 8])
        (folder / "lists" / f"{n}.html").write_bytes(LIST.format(rows=rows).encode("gbk"))
    for n, hostel in enumerate(HOSTELS):
        (folder / "hostels" / f"{n}.html").write_text(HOSTEL.format(**hostel), encoding="utf-8")
    odd = [(MARKUP, FORMULA, "0012345678"), ("No Phone Inn", "1 Quiet Street", "")]
    write_table(folder / "register.csv", [*inns[::4], *(dict(zip(inns[0], row, strict=True)) for row in odd)])
    write_table(folder / "seeds.csv", inns[15:40])
    (folder / "project.toml").write_text(PROJECT, encoding="utf-8")
    return folder / "project.toml"


def run_directly(project, out, **options):
    """The stages without Prefect, which takes most of a small run's time."""
    return run_stages(Job(check_inputs(project, out), str(out), **options), DirectRunner())
