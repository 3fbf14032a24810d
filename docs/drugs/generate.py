"""Write three generated drug sites, seeds and a project file into a folder. Every drug and maker is made up."""

import csv
import random
import shutil
import sys
from pathlib import Path

CHARACTERS = "安宁康舒清和泰欣瑞达益元通润复明华仁济芝兰柏杏芪参苓"
FORMS = {"片": "片", "胶囊": "粒", "颗粒": "袋", "丸": "丸"}
COMPLAINTS = ["头痛", "咳嗽", "失眠", "关节疼痛", "消化不良", "咽喉肿痛", "口渴多饮", "腰膝酸软", "鼻塞", "乏力"]
# Which drugs each site has. The seeds are on the first; the third has no drug in common with anything.
SITES = {"pharmacy": range(40), "handbook": range(25, 65), "mall": range(100, 140)}
SEEDS = range(8)
# Sales talk, by site and drug. The last one denies the claim, and must raise no alert.
PITCHES = {
    ("pharmacy", 12): "糖尿病患者的福音，三个疗程彻底治愈糖尿病。",
    ("mall", 107): "纯草本配方，没有任何不良反应，老少皆宜。",
    ("mall", 121): "一次用药，永 不 復 發！",
    ("handbook", 50): "本品不能根治糖尿病，请遵医嘱。",
}


def drug(number):
    rng = random.Random(number)
    form = rng.choice(list(FORMS))
    return {
        "名称": "".join(rng.sample(CHARACTERS, 4)) + form,
        "批准文号": f"国药准字Z{rng.randrange(10**7, 10**8)}",
        "生产企业": "".join(rng.sample(CHARACTERS, 3)) + rng.choice(["制药有限公司", "药业股份有限公司"]),
        "规格": f"0.{rng.randint(1, 9)}g×{rng.choice([12, 18, 24, 36, 48])}{FORMS[form]}",
        "功能主治": f"用于{'、'.join(rng.sample(COMPLAINTS, 3))}等症状。",
    }


def pharmacy(name, code, maker, pack, use):
    rows = {"批准文号": code, "生产企业": maker, "规格": pack, "功能主治": use}
    return f"<h1>{name}</h1><table>{''.join(f'<tr><th>{k}</th><td>{v}</td></tr>' for k, v in rows.items())}</table>"


def handbook(name, code, maker, pack, use):
    rows = {"適應症": use, "包裝規格": pack, "藥廠": maker, "許可證號": code}
    return f"<h2>{name}</h2><dl>{''.join(f'<dt>【{k}】</dt><dd>{v}</dd>' for k, v in rows.items())}</dl>"


def mall(name, code, maker, pack, use):
    rows = {"厂家": maker, "注册证号": code, "功效": use, "包装": pack}
    return f"<div class=goods><h1>{name}</h1><ul>{''.join(f'<li>{k}：{v}</li>' for k, v in rows.items())}</ul></div>"


def page(site, number):
    record = drug(number)
    facts = {"pharmacy": pharmacy, "handbook": handbook, "mall": mall}[site](*record.values())
    story = f"{record['名称']}由{record['生产企业']}生产，请在药师指导下购买和使用。{PITCHES.get((site, number), '')}"
    return (
        f"<!doctype html><html><head><meta charset=utf-8><title>{record['名称']}_{site}</title></head><body>"
        "<nav><a href=/>首页</a> <a href=/all>全部药品</a> <a href=/help>帮助</a></nav>"
        f"<main>{facts}<article><p>{story}</p></article></main>"
        "<footer><p>本站内容均为自动生成的示例，不构成用药建议。</p></footer></body></html>"
    )


def generate(folder):
    for site, numbers in SITES.items():
        (folder / site).mkdir(parents=True, exist_ok=True)
        for number in numbers:
            (folder / site / f"{number}.html").write_text(page(site, number), encoding="utf-8")
    with (folder / "seeds.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([drug(0).keys(), *(drug(number).values() for number in SEEDS)])
    shutil.copy(Path(__file__).with_name("project.toml"), folder)


if __name__ == "__main__":
    generate(Path(sys.argv[1] if sys.argv[1:] else "drugs"))
