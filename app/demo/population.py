"""The invented restaurants and papers that the sites list."""

# ruff: noqa: SIM905 (word lists read better as text)

from itertools import product
from random import Random
from typing import Any

Entity = dict[str, Any]  # a text, a list of texts, or a list of children

_ADJECTIVES = dict(
    zip(
        "Golden Silver Red Blue Green White Little Old Wild Lucky Jade Copper Purple Happy Quiet Northern".split(),
        "金 银 红 蓝 绿 白 小 老 野 幸运 翡翠 铜 紫 快乐 静 北方".split(),
        strict=True,
    )
)
_NOUNS = dict(
    zip(
        "Lotus Lantern Heron Olive Anchor Orchard Fox Kettle Bamboo Harbor Pepper Garden Moon Bridge Fig Lemon".split(),
        "莲花 灯笼 苍鹭 橄榄 船锚 果园 狐狸 茶壶 竹林 港湾 胡椒 花园 月亮 桥 无花果 柠檬".split(),
        strict=True,
    )
)
_VENUES = {"": "", "Café": "咖啡馆", "Kitchen": "厨房", "Bistro": "小馆", "Bar & Grill": "烧烤", "House": "酒家"}
_STREETS = (
    "Alder Birch Canal Dover Elm Ferry Granite Hazel Juniper Kiln Larch Market Quarry Rowan Station Willow".split()
)
_WAYS = ["Street", "Avenue", "Road"]
_CITIES = {"Port Alden": "415", "Marlow Bay": "628", "Eastwick": "510", "Cedar Falls": "707", "Linden": "650"}
_CUISINES = "Italian Sichuan Mexican French Thai Seafood Japanese Indian Greek Vegetarian Korean Cantonese".split()
_STYLES = "Grilled Braised Smoked Crispy Steamed Roast Pickled Spiced Glazed Baked".split()
_FOODS = "Trout Duck Tofu Lamb Prawns Aubergine Mushrooms Noodles Dumplings Squid Leeks Pears".split()

_GIVEN = (
    "Ada Bruno Chen Dara Emil Farah Goran Hana Ivo Jun Kira Luis Mina Noor Oskar Priya Rémi Sofia Tomás Zoë".split()
)
_FAMILY_STARTS = "Ash Bel Cor Dun Fal Gar Hol Kes Lin Mor Nor Pel Ros Tam Var Wes".split()
_FAMILY_ENDS = "berg by dal ford ini ley mont ova sen wick".split()
_QUALITIES = (
    "Adaptive Scalable Incremental Robust Approximate Parallel Private Learned Compact Lazy Secure Online".split()
)
_METHODS = "Indexing Sampling Joins Caching Clustering Compression Recovery Ranking Matching Partitioning".split()
_SUBJECTS = (
    "Data Streams,Sensor Networks,Web Tables,Road Maps,Time Series,Social Graphs,Column Stores,Text Archives,"
    "Shared Ledgers,Genome Databases,Query Logs,Mobile Devices,Product Catalogs,Satellite Images"
).split(",")
_JOURNALS = [
    "Journal of Invented Databases",
    "Symposium on Imaginary Systems",
    "Transactions on Fictional Data",
    "Workshop on Hypothetical Queries",
    "Annals of Notional Computing",
]


def restaurants(random: Random, count: int) -> list[Entity]:
    names = random.sample(list(product(_ADJECTIVES, _NOUNS)), count)
    # 555-0100 to 555-0199 are set aside for fiction.
    lines = random.sample(list(product(_CITIES, range(100, 200))), count)
    made: list[Entity] = []
    for (adjective, noun), (city, line) in zip(names, lines, strict=True):
        venue = random.choice(list(_VENUES))
        made.append(
            {
                "name": f"{adjective} {noun} {venue}".strip(),
                "chinese": _ADJECTIVES[adjective] + _NOUNS[noun] + _VENUES[venue],
                "street": f"{random.randint(2, 980)} {random.choice(_STREETS)} {random.choice(_WAYS)}",
                "city": city,
                "phone": f"{_CITIES[city]}-555-0{line}",
                "cuisine": random.sample(_CUISINES, random.choice([1, 1, 2])),
                "price": f"${random.randint(14, 85)}",
                "dishes": _dishes(Random(adjective + noun)),
            }
        )
    return made


def _dishes(random: Random) -> list[dict[str, str]]:
    names = random.sample(list(product(_STYLES, _FOODS)), random.choice([0, 2, 3, 3, 4, 5]))
    return [{"name": " ".join(name), "price": f"${random.randint(12, 59) / 2:.2f}"} for name in names]


def papers(random: Random, count: int) -> list[Entity]:
    people = [f"{random.choice(_GIVEN)} {start}{end}" for start, end in product(_FAMILY_STARTS, _FAMILY_ENDS)]
    return [
        {
            "title": f"{quality} {method} {random.choice(['for', 'in', 'over'])} {subject}",
            "author": random.sample(people, random.choice([1, 2, 2, 3, 4])),
            "venue": random.choice(_JOURNALS),
            "year": str(random.randint(1998, 2024)),
        }
        for quality, method, subject in random.sample(list(product(_QUALITIES, _METHODS, _SUBJECTS)), count)
    ]
