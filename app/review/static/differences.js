// How a preview's table differs from the published one, entity by entity.

import { count, firstOf, hint, html, plural, table } from "./dom.js";

const FIRST_ENTITIES = 20;
const LONGEST_SHOWN = 160;

const clipped = (text) => (text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text);

export const beforeAndAfter = ({ old, new: now }) =>
  [old && html("del", {}, clipped(old)), old && now && " → ", now && html("ins", {}, clipped(now))];

const WORDS = { split: "split from", joined: "joined with", regrouped: "gives records to" };

function entityRow({ name, change, others, cells }) {
  const cell = (each) => html("div", { dir: "auto" }, html("span", { class: "hint" }, `${each.field} `), beforeAndAfter(each));
  return html("tr", {},
    html("td", { dir: "auto", title: name }, name),
    html("td", { class: "examples" }, WORDS[change] ?? change, others.length > 0 && ` ${others.map((other) => `“${other}”`).join(", ")}`),
    html("td", { class: "examples" }, cells.map(cell)));
}

export function differenceTable({ differences, changes }) {
  if (!differences.length) return hint("No row of the table would change.");
  const counts = Object.entries(changes).map(([what, number]) => `${what}: ${count(number)}`).join(", ");
  return [
    firstOf(differences, FIRST_ENTITIES, entityRow, (rows) => html("div", { class: "scrolls" }, table({ class: "data" }, ["entity", "change", "values"], rows))),
    hint(`${plural(differences.length, "entity is", "entities are")} listed.`, counts && ` In all, ${counts}.`),
  ];
}
