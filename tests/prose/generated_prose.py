"""Generated Chinese biographies and listings. Names are invented, wording varies, and other facts distract."""

import random

SURNAMES = "赵钱孙李周吴郑王冯陈蒋沈韩杨朱秦许何吕施孔曹严华金魏陶姜"
GIVEN = "伟芳敏静强磊军洋勇艳杰娟涛明超霞平刚桂英华文辉力健俊峰"
CITIES = ["杭州", "成都", "苏州", "长沙", "武汉", "西安", "哈尔滨", "石家庄", "乌鲁木齐", "宁波", "北京", "上海"]
SYLLABLES = "青溪临安宁远丰泽云岭松桃江源武陵永康阳德兴昌梅川柳林"
SCHOOLS = ["大学", "理工大学", "师范学院", "医学院", "工业大学", "财经大学"]

BIOGRAPHY = {
    "birthplace": [
        "{who}{year}年出生于{x}", "{who}生于{x}，家中排行第三",
        "{who}是{x}人，自幼喜爱书画", "{year}年，{who}在{x}出生",
        "{who}出生在{x}的一个教师家庭", "{who}的出生地是{x}", "{who}{year}年生于{x}一个商人之家",
        "{who}在{x}出生，后随父母迁居{city}", "{x}是{who}出生和长大的地方", "{who}祖籍{city}，生于{x}",
    ],
    "school": [
        "{who}毕业于{x}", "{year}年，{who}从{x}毕业", "{who}早年就读于{x}，主修历史", "{who}考入{x}中文系",
        "{who}在{x}获得学士学位", "{who}的母校是{x}", "{year}年{who}进入{x}学习，四年后毕业",
    ],
    None: [
        "{who}曾在{city}工作多年", "{year}年，{who}移居{city}", "{who}的妻子出生于{city}", "{who}晚年在{city}去世",
        "{who}的作品曾在{city}展出", "{year}年起，{who}任教于{school}", "{who}多次应邀到{school}讲学",
        "其长子毕业于{school}", "{who}为人低调，很少接受采访", "{who}的父亲是{city}人", "{who}现居{city}，育有一子一女",
    ],
}  # fmt: skip
LISTING = {
    "area": [
        "建筑面积{x}平方米", "房子面积{x}平米，户型方正",
        "这是一套{x}平的三居室", "产证面积约{x}㎡", "全屋共{x}平方米",
        "本房建面{x}平，得房率高", "{x}平米大两房，南北通透", "房本上写的是{x}平方米", "总面积为{x}平米",
    ],
    None: [
        "阳台面积{small}平米", "另赠送{small}平方米的储藏室", "距离地铁站{large}米", "总价{large}万元，可以商量",
        "位于第{small}层，采光很好", "小区建于{year}年", "客厅有{small}平米，十分宽敞", "物业费每平米{small}元",
        "小区绿地面积{large}平方米", "业主诚心出售，随时看房", "车位另售{small}万",
    ],
}  # fmt: skip
LACKING = 0.2


def _city(draw):
    return (
        draw.choice(CITIES)
        if draw.random() < 0.4
        else "".join(draw.sample(SYLLABLES, 2)) + draw.choice(["", "县", "市"])
    )


def _school(draw):
    return _city(draw).rstrip("县市") + draw.choice(SCHOOLS)


def _area(draw):
    return str(draw.randint(35, 180)) + draw.choice(["", "", ".5", ".26"])


def _page(draw, name, wordings, makers):
    facts = {field: make(draw) for field, make in makers.items() if draw.random() > LACKING}
    chosen = [(draw.choice(wordings[field]), value) for field, value in facts.items()]
    chosen += [(wording, "") for wording in draw.sample(wordings[None], draw.randint(2, 5))]
    draw.shuffle(chosen)
    text = ""
    for wording, value in chosen:
        others = {"city": _city(draw), "school": _school(draw), "year": draw.randint(1930, 2005)}
        others |= {"small": draw.randint(3, 40), "large": draw.randint(100, 900)}
        text += wording.format(who=draw.choice([name, "他"]), x=value, **others) + draw.choice("。。。，；")
    body = f"<nav><a href=/>首页</a></nav><h1>{name}</h1><div><p>{text[:-1]}。</p></div><footer>本站位于北京</footer>"
    return f"<html><body>{body}</body></html>", {"name": name, **facts}


def biographies(count, seed=0):
    """Pages with their true records, which hold a birthplace and a school four times in five."""
    draw = random.Random(seed)
    names = draw.sample([a + b + c for a in SURNAMES for b in GIVEN for c in GIVEN], count)
    return [_page(draw, name, BIOGRAPHY, {"birthplace": _city, "school": _school}) for name in names]


def listings(count, seed=0):
    draw = random.Random(seed)
    estates = [f"{a}{b}{kind}" for a in SYLLABLES for b in SYLLABLES for kind in ("花园", "小区", "公寓")]
    return [_page(draw, name, LISTING, {"area": _area}) for name in draw.sample(estates, count)]
