"""How each site writes a record: its habits, its gaps and its slips."""

from random import Random

from untemplate.demo.population import Entity


def _sometimes(random: Random, share: float, value: str) -> str:
    return value if random.random() < share else ""


def _with_typo(random: Random, text: str, share: float = 0.06) -> str:
    at = random.randrange(len(text) // 2, len(text) - 1)
    return text[:at] + text[at + 1 :] if random.random() < share else text


def _short_street(place: Entity) -> str:
    return str(place["street"]).replace("Street", "St.").replace("Avenue", "Ave.").replace("Road", "Rd.")


def forkful(place: Entity, random: Random) -> Entity:
    area, rest = str(place["phone"]).split("-", 1)
    return place | {"phone": _sometimes(random, 0.9, f"({area}) {rest}")}


def tablefinder(place: Entity, random: Random) -> Entity:
    price = int(str(place["price"])[1:]) + random.choice([0] * 9 + [3])
    return place | {
        "name": _with_typo(random, str(place["name"]).replace("é", "e").replace("&", "and")),
        "street": _short_street(place),
        "phone": "+1 " + str(place["phone"]).replace("-", " "),
        "price": _sometimes(random, 0.8, f"${price}.00"),
        "dishes": place["dishes"][:3],
    }


def cityregister(place: Entity, random: Random) -> Entity:
    return place | {
        "name": str(place["name"]).upper(),
        "street": _with_typo(random, _short_street(place)),
        "phone": _sometimes(random, 0.85, str(place["phone"]).replace("-", ".")),
        "cuisine": [],
        "dishes": [],
        "price": "",
    }


def haochi(place: Entity, random: Random) -> Entity:
    return place | {
        "name": f"{place['chinese']} {place['name']}",
        "cuisine": [],
        "dishes": [],
        "price": _sometimes(random, 0.9, f"{str(place['price'])[1:]}美元"),
    }


def paperhall(paper: Entity, random: Random) -> Entity:
    return paper | {"venue": _sometimes(random, 0.92, str(paper["venue"]))}


def citeline(paper: Entity, random: Random) -> Entity:
    return paper | {
        "title": _with_typo(random, str(paper["title"]).capitalize()),
        "author": [f"{name[0]}. {name.split()[1]}" for name in paper["author"]],
    }


def openshelf(paper: Entity, random: Random) -> Entity:
    return paper | {"year": _sometimes(random, 0.9, str(paper["year"]))}


def draftbox(paper: Entity, random: Random) -> Entity:
    return paper | {"title": _with_typo(random, str(paper["title"]))}
