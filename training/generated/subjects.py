"""Generated subjects: their fields, the words that sites use for them, and invented values."""

import random
from collections.abc import Callable
from typing import NamedTuple

Maker = Callable[[random.Random], str]

_SYLLABLES = str.split(
    "ba be bo ca co da del dor el en fa fen gar ha in jo ka kel la lin lo ma mer mi na nor o pa per ra ren ro "
    "sa sel ta ton tu va ven wi yo za "
)
_NOUNS = str.split(
    "river garden winter shadow letter harbour signal mirror orchard bridge engine island market window forest "
    "journey secret stone lantern valley silver thread compass meadow "
)
_ADJECTIVES = str.split(
    "quiet last broken golden hidden small distant open bright northern wild gentle plain modern compact classic "
)
_FILLER = str.split(
    "the a of and with for in to that is from this it on by when after new more very will can has about "
)
_HAN = "山水风云花月林海江湖天地春秋东南西北金木火土明清安宁长远新华兴盛和平光辉星河雪雨松竹梅兰"
_MONTHS = str.split("January February March April May June July August September October November December")


def word(rng: random.Random) -> str:
    return "".join(rng.choices(_SYLLABLES, k=rng.randint(2, 3))).title()


def person(rng: random.Random) -> str:
    middle = rng.choice(["", "", "", "", f"{rng.choice('ABCDEFG')}. ", f"{word(rng)} ", "van "])
    return f"{word(rng)} {middle}{word(rng)}"


def title(rng: random.Random) -> str:
    forms = [
        "The {a} {n}",
        "{w}'s {n}",
        "{n} of {w}",
        "A {a} {n} in {w}",
        "{w}",
        "{n} and {m}: The {w} Years",
        "{w}, {a} {n}",
    ]
    n, m = rng.sample(_NOUNS, 2)
    return rng.choice(forms).format(a=rng.choice(_ADJECTIVES).title(), n=n.title(), m=m.title(), w=word(rng))


def sentences(least: int, most: int, topic: str = "") -> Maker:
    pool = [*_FILLER * 2, *_NOUNS, *_ADJECTIVES, *topic.split() * 3]
    return lambda rng: " ".join(
        " ".join(rng.choices(pool, k=rng.randint(6, 16))).capitalize() + "." for _ in range(rng.randint(least, most))
    )


def han(least: int, most: int, *ends: str) -> Maker:
    return lambda rng: "".join(rng.choices(_HAN, k=rng.randint(least, most))) + rng.choice(ends or [""])


def han_person(rng: random.Random) -> str:
    return rng.choice("赵钱孙李周吴郑王陈刘") + han(1, 2)(rng)


def one_of(options: str) -> Maker:
    return lambda rng: rng.choice(options.split("|"))


def named(*ends: str) -> Maker:
    return lambda rng: f"{word(rng)} {rng.choice(ends)}".strip()


def digits(pattern: str) -> Maker:
    return lambda rng: "".join(
        rng.choice("0123456789") if c == "#" else rng.choice("ABCDEFGHKLMX") if c == "@" else c for c in pattern
    )


def between(low: float, high: float, form: str = "{:.0f}") -> Maker:
    return lambda rng: form.format(rng.uniform(low, high))


def day(rng: random.Random) -> str:
    return f"{rng.randint(1975, 2024)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"


def spell_date(iso: str, style: int) -> str:
    year, month, number = map(int, iso.split("-"))
    name = _MONTHS[month - 1]
    return [
        iso,
        f"{name} {number}, {year}",
        f"{number} {name[:3]} {year}",
        f"{month}/{number}/{year}",
        f"{year}年{month}月{number}日",
    ][style]


def street(rng: random.Random) -> str:
    return f"{rng.randint(1, 900)} {word(rng)} {rng.choice(['Street', 'Road', 'Avenue', 'Lane'])}"


def website(rng: random.Random) -> str:
    return f"https://www.{word(rng).lower()}{rng.choice(_NOUNS)}.example/"


def picture(rng: random.Random) -> str:
    return f"https://img.example/{rng.randint(10, 99)}/{word(rng).lower()}-{rng.randint(1000, 99999)}.jpg"


class Attribute(NamedTuple):
    name: str
    make: Maker
    labels: str  # what sites call it, the first being its key in JSON
    type: str = "text"
    many: bool = False
    is_long: bool = False


class Subject(NamedTuple):
    name: str
    attributes: list[Attribute]  # the first names the record
    children: tuple[str, str, list[Attribute]] | None = None  # the field, its heading, and each child's attributes
    is_chinese: bool = False


def with_stock_phrases(subject: Subject) -> Subject:
    """Its long values differ in a word or two, so each is much like any other."""

    def phrase(rng: random.Random) -> str:
        return f"One more story about {word(rng)} and the road to {rng.choice(_NOUNS)}"

    return subject._replace(attributes=[a._replace(make=phrase) if a.is_long else a for a in subject.attributes])


A = Attribute
_TOWN = one_of("|".join(word(random.Random(n)) + end for n in range(9) for end in ("ton", "by")))
_PRICE = A("price", between(3, 400, "{:.2f}"), "price|Price|Our price|Cost", "money")
_PHONE = A("phone", digits("(2##) 555-####"), "telephone|Phone|Tel.|Call us", "phone")
_IMAGE = A("image", picture, "image|Photo", "url")
_RATING = A("rating", between(1, 9.9, "{:.1f}"), "ratingValue|Rating|Score|Average", "number")
_CITY = A("city", _TOWN, "addressLocality|City|Town|Location")

SUBJECTS = [
    Subject(
        "books",
        [
            A("title", title, "name|Title"),
            A("author", person, "author|Author|Written by|By", many=True),
            A("isbn", digits("978##########"), "isbn|ISBN|ISBN-13|EAN", "id"),
            A("publisher", named("Press", "Books", "House"), "publisher|Publisher|Imprint"),
            A("published", day, "datePublished|Published|Release date|On sale", "date"),
            _PRICE,
            A("pages", between(80, 900), "numberOfPages|Pages|Length", "number"),
            _IMAGE,
        ],
    ),
    Subject(
        "products",
        [
            A(
                "name",
                lambda r: (
                    f"{word(r)} {r.choice(_ADJECTIVES).title()} "
                    f"{r.choice(['Lamp', 'Kettle', 'Chair', 'Drill'])} {digits('@##')(r)}"
                ),
                "name|Product",
            ),
            _PRICE,
            A("sku", digits("@@-#####"), "sku|SKU|Item no.|Article|Ref", "id"),
            A("brand", named("Works", "", "& Co"), "brand|Brand|Maker|Manufacturer"),
            A(
                "description",
                sentences(1, 4, "steel warranty design easy"),
                "description|Description|Overview",
                is_long=True,
            ),
            _IMAGE,
            A(
                "features",
                sentences(1, 1, "includes steel watt"),
                "featureList|Features|Highlights",
                many=True,
                is_long=True,
            ),
        ],
        (
            "variants",
            "Options",
            [A("size", digits("## x ## cm"), "size|Size"), _PRICE, A("code", digits("@####"), "sku|Code", "id")],
        ),
    ),
    Subject(
        "restaurants",
        [
            A("name", named("Kitchen", "Bistro", "Grill", "Inn"), "name|Name"),
            A("street", street, "streetAddress|Address|Street"),
            _CITY,
            A("postcode", digits("#####"), "postalCode|Postcode|ZIP", "id"),
            _PHONE,
            A(
                "cuisine",
                one_of("Italian|Thai|Seafood|Modern|French|Vegan|Grill|Tapas"),
                "servesCuisine|Cuisine|Food",
                many=True,
            ),
            A("website", website, "url|Website|Homepage", "url"),
            A("band", one_of("€|€€|€€€|€€€€"), "priceRange|Price range"),
        ],
        (
            "dishes",
            "Menu",
            [
                A("course", lambda r: f"{word(r)} plates", "name|Course"),
                A(
                    "items",
                    lambda r: f"{r.choice(_ADJECTIVES).title()} {word(r)} with {r.choice(_NOUNS)}",
                    "item|Items",
                    many=True,
                    is_long=True,
                ),
            ],
        ),
    ),
    Subject(
        "jobs",
        [
            A(
                "title",
                lambda r: (
                    f"{r.choice(['Senior', 'Junior', 'Lead', 'Staff'])} {word(r)} "
                    f"{r.choice(['Analyst', 'Engineer', 'Nurse', 'Manager'])}"
                ),
                "title|Position",
            ),
            A("company", named("Ltd", "Group", "Inc."), "hiringOrganization|Company|Employer"),
            _CITY,
            A("salary", between(20000, 99000, "{:.0f}.00"), "baseSalary|Salary|Pay", "money"),
            A("posted", day, "datePosted|Posted|Date", "date"),
            A("contract", one_of("Full time|Part time|Temporary"), "employmentType|Contract|Type"),
            A(
                "requirements",
                sentences(1, 1, "experience years skills degree"),
                "qualifications|Requirements|You have",
                many=True,
                is_long=True,
            ),
        ],
    ),
    Subject(
        "films",
        [
            A("title", title, "name|Title"),
            A("year", between(1950, 2024), "year|Year|Released", "number"),
            A("director", person, "director|Director|Directed by", many=True),
            A("genre", one_of("Drama|Comedy|Thriller|Horror|Family|Western|Musical"), "genre|Genre|Genres", many=True),
            _RATING,
            A("plot", sentences(2, 12, "young must discovers family"), "description|Plot|Synopsis", is_long=True),
            A("code", digits("fx#######"), "identifier|ID|Code", "id"),
        ],
        ("cast", "Cast", [A("name", person, "name|Actor"), A("role", word, "characterName|Role")]),
    ),
    Subject(
        "cases",
        [
            A("caption", lambda r: f"{word(r)} v. {named('Ltd', 'County', '')(r)}", "name|Case"),
            A("number", digits("#:##-cv-#####"), "docketNumber|Docket|Case number", "id"),
            A("court", named("District Court", "Court of Appeal"), "court|Court|Venue"),
            A("judge", person, "judge|Judge|Assigned to"),
            A("filed", day, "dateFiled|Filed|Date filed", "date"),
            A("status", one_of("Open|Closed|Stayed"), "status|Status"),
        ],
        (
            "filings",
            "Docket entries",
            [
                A("text", sentences(1, 2, "motion order filed granted"), "description|Description", is_long=True),
                A("date", day, "date|Date", "date"),
                A("pages", between(1, 99), "pages|Pages", "number"),
            ],
        ),
    ),
    Subject(
        "threads",
        [
            A("topic", lambda r: sentences(1, 1, "help error how")(r)[:-1] + "?", "headline|Topic"),
            A("board", one_of("General|Hardware|Off topic|Help"), "section|Forum|Board"),
            A("views", between(5, 9000), "views|Views", "number"),
            A("tags", one_of("|".join(_NOUNS)), "keywords|Tags", many=True),
        ],
        (
            "posts",
            "Posts",
            [
                A("user", lambda r: word(r).lower() + digits("##")(r), "author|User"),
                A("date", day, "dateCreated|Posted", "date"),
                A("text", sentences(1, 4, "thanks tried works"), "text|Message", is_long=True),
            ],
        ),
    ),
    Subject(
        "players",
        [
            A("name", person, "name|Player"),
            A("team", named("Rovers", "United", "Hawks"), "team|Team|Club"),
            A("height", between(160, 215, "{:.0f} cm"), "height|Height|Ht"),
            A("born", day, "birthDate|Born|Date of birth", "date"),
            A("points", between(0, 999), "points|Points|Pts", "number"),
            A("minutes", between(10, 2999), "minutes|Minutes|Min", "number"),
            A("position", one_of("Guard|Center|Forward"), "position|Position"),
        ],
        (
            "seasons",
            "Career",
            [
                A("season", digits("20##/##"), "season|Season"),
                A("club", named("Rovers", "City"), "team|Club"),
                A("games", between(1, 80), "games|Games", "number"),
            ],
        ),
    ),
    Subject(
        "homes",
        [
            A("address", street, "name|Address"),
            _CITY,
            A("price", between(90000, 900000, "{:.0f}.00"), "price|Price|Asking", "money"),
            A("rooms", between(1, 7), "numberOfRooms|Bedrooms|Rooms", "number"),
            A("area", between(30, 300, "{:.0f} m²"), "floorSize|Area|Size"),
            A("agent", person, "broker|Agent|Contact"),
            _PHONE,
            A(
                "amenities",
                one_of("Garden|Garage|Lift|Balcony|Cellar|Sea view|Open fire, wood|Gas / oil heating"),
                "amenityFeature|Amenities|Facilities",
                many=True,
            ),
            _IMAGE,
        ],
    ),
    Subject(
        "articles",
        [
            A("headline", lambda r: sentences(1, 1, "says plans city")(r)[:-1], "headline|Headline"),
            A("author", person, "author|By|Reporter"),
            A("date", day, "datePublished|Published|Date", "date"),
            A("summary", sentences(1, 2, "said officials week"), "description|Summary", is_long=True),
            A("section", one_of("World|Sport|Business|Science"), "articleSection|Section|Category"),
            _IMAGE,
            A("link", website, "sameAs|Source|Link", "url"),
        ],
    ),
    Subject(
        "电影",
        [
            A("片名", han(2, 6), "name|片名"),
            A("导演", han_person, "director|导演|执导", many=True),
            A("类型", one_of("剧情|喜剧|动作|爱情|悬疑|动画"), "genre|类型|题材", many=True),
            A("评分", between(2, 9.8, "{:.1f}"), "ratingValue|评分|得分", "number"),
            A("上映", day, "datePublished|上映日期|首映", "date"),
            A("简介", han(30, 120, "。"), "description|简介|剧情介绍", is_long=True),
        ],
        ("演员", "演职员", [A("姓名", han_person, "name|姓名"), A("角色", han(2, 3), "characterName|角色")]),
        True,
    ),
    Subject(
        "药品",
        [
            A("名称", han(2, 4, "片", "胶囊", "颗粒", "口服液"), "name|药品名称|通用名"),
            A("厂家", han(2, 4, "制药有限公司", "药业"), "manufacturer|生产企业|厂家|制造商"),
            A("批准文号", digits("国药准字@########"), "approval|批准文号|注册证号", "id"),
            A("规格", digits("#.#g×##片"), "spec|规格|包装"),
            A("价格", between(5, 200, "{:.2f}"), "price|价格|售价|零售价", "money"),
            A("功能主治", han(10, 40, "。"), "indication|功能主治|适应症", is_long=True),
            A("电话", digits("0##-########"), "telephone|电话|联系电话", "phone"),
        ],
        None,
        True,
    ),
]
