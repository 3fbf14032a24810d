// One entity: where each value came from, and the verdicts that mend it.

import { entryList } from "./changes.js";
import { correctionForm } from "./correction.js";
import { button, byId, empty, firstOf, hint, html, link, plural, row, show, table } from "./dom.js";
import { hasPages, savedPage, selectedText } from "./frames.js";
import { parentOf, textsOf } from "./question.js";
import { address, call, complain, inTurn, latestOnly, record, session } from "./session.js";
import { backToTable } from "./table.js";

const FIRST_SOURCES = 8;
const FIRST_CHILDREN = 20;

let asked; // id, and `with`: the entity that it may be joined with
let shown; // the entity
let focus; // the record, cell or value whose page is on the screen
const ownVerdicts = html("section", { id: "own-verdicts" });

const placeOf = ({ site, page, record: number }) => ({ site, page, record: number });
const isAt = (one, other) => one.site === other.site && one.page === other.page && one.record === other.record;
const nameOf = (entity) => Object.values(entity.merged).flat()[0] ?? entity.id;
const small = (label, act, name) => button(label, act, { class: "small", ...(name ? { "aria-label": name } : {}) });

function edit(action, more) {
  const { stamp, id } = shown;
  complain();
  return inTurn(() => record("edits", { stamp, entity: id, action, ...more }));
}

function look(target) {
  focus = target;
  show(byId("sources"), savedPage(target, address("source", target)));
  render();
}

function typeInto(holder, action, targets, value) {
  const options = { field: targets[0].field, value, text: selectedText() || value || "" };
  correctionForm(holder, options, (text) => {
    show(holder);
    edit(action, { targets, text });
  });
}

// A field's values, the merged table's first, each with the records that give it in any spelling.
function variants(field) {
  const found = new Map();
  for (const source of shown.records) {
    textsOf(source, field).forEach((value, position) => {
      const vote = shown.values.find((each) => each.site === source.site && each.field === field && each.value === value);
      const key = vote?.normalized ?? value;
      if (!found.has(key)) found.set(key, { value, chosen: Boolean(vote?.chosen), targets: [] });
      found.get(key).targets.push({ ...placeOf(source), field, position });
    });
  }
  return [...found.values()].sort((one, other) => other.chosen - one.chosen);
}

function variantBlock({ value, chosen, targets }) {
  const form = html("div");
  const isShown = (target) => isAt(target, focus) && target.field === focus.field && target.position === focus.position;
  const chip = (target) => button(target.site, () => look(target), { class: "chip", title: target.page, "aria-pressed": isShown(target) });
  const about = `${targets[0].field} ${value}`;
  return html("div", { class: "variant" },
    html("p", { dir: "auto", class: chosen ? "chosen" : "outvoted" }, value, !chosen && html("span", { class: "tag" }, "not in the table")),
    html("div", { class: "line" },
      firstOf(targets, FIRST_SOURCES, chip, (chips) => chips),
      small("Correct", () => typeInto(form, "correct", targets, value), `Correct ${about}`),
      small("Remove", () => edit("correct", { targets }), `Remove ${about}`)),
    form);
}

function fieldBlock({ name, many }, source) {
  const form = html("div");
  const lacks = !textsOf(source, name).length;
  const fill = () => typeInto(form, "fill", [{ ...placeOf(source), field: name }]);
  return html("section", { class: "field" },
    html("div", { class: "line" }, html("h3", {}, name),
      (lacks || many) && small(`${lacks ? "Fill" : "Add"} for ${source.site}`, fill, `Fill ${name}`)),
    form,
    variants(name).map(variantBlock));
}

function childrenBlock(parent, fields, source) {
  const numbers = [...new Set(fields.flatMap(({ name }) => Object.keys(source.children[name] ?? {})))].map(Number).sort((a, b) => a - b);
  const at = (field, child, position) => ({ ...placeOf(source), field, child, position });
  const isShown = (target) => ["field", "child", "position"].every((part) => target[part] === focus[part]);
  const pick = (text, target) => button(text, () => look(target), { class: "cell", dir: "auto", "aria-pressed": isShown(target) });
  const childRows = (child) => {
    const cells = fields.map(({ name }) => {
      const texts = textsOf(source, name, child);
      return html("td", {}, texts.length ? texts.map((text, n) => pick(text, at(name, child, n))) : pick("–", at(name, child)));
    });
    if (focus.child !== child || parentOf(focus.field) !== parent) return html("tr", {}, cells);
    const form = html("div");
    const value = textsOf(source, focus.field, child)[focus.position];
    const actions = html("div", { class: "line" },
      value ? [small("Correct", () => typeInto(form, "correct", [focus], value)), small("Remove", () => edit("correct", { targets: [focus] }))]
        : small("Fill", () => typeInto(form, "fill", [focus])),
      small("This row is junk", () => edit("junk", { targets: [at(parent, child)] })));
    return [html("tr", {}, cells), html("tr", {}, html("td", { colspan: fields.length }, actions, form))];
  };
  const names = fields.map(({ name }) => name.slice(parent.length + 1));
  const most = focus.child >= FIRST_CHILDREN ? numbers.length : FIRST_CHILDREN;
  return html("section", { class: "field" }, html("h3", {}, `${parent} on ${source.site}`),
    numbers.length ? firstOf(numbers, most, childRows, (rows) => table({ class: "record children" }, names, rows)) : hint("None."));
}

function sourceLine(source) {
  const targets = [placeOf(source)];
  const where = `${source.site} · ${source.page}${hasPages(source.site) && !source.record ? "" : `, row ${source.record + 1}`}`;
  return html("div", { class: "line source" },
    button(where, () => look(targets[0]), { class: "cell", title: where, "aria-pressed": isAt(source, focus) }),
    hasPages(source.site) && html("a", { class: "button small", href: address("#teach", { site: source.site, page: source.page }) }, "Teach"),
    shown.members > 1 && small("Split off", () => edit("split", { targets }), `Split off ${source.site}`),
    small("Junk", () => edit("junk", { targets }), `Junk on ${source.site}`));
}

function render() {
  const source = shown.records.find((each) => isAt(each, focus));
  const blocks = Object.keys(shown.merged).map((name) => {
    const own = session.run.fields.find((field) => field.name === name);
    return own ? fieldBlock(own, source) : childrenBlock(name, session.run.fields.filter((field) => parentOf(field.name) === name), source);
  });
  show(byId("facts"),
    link(backToTable(), "← The table"),
    html("div", { class: "line" }, html("h2", { dir: "auto" }, nameOf(shown)),
      html("a", { class: "button small", href: address("#table", { join: shown.id, name: nameOf(shown) }) }, "Join with…")),
    ownVerdicts,
    blocks,
    html("section", { class: "field" }, html("h3", {}, plural(shown.members, "record")),
      firstOf(shown.records, FIRST_SOURCES, sourceLine, (lines) => lines)));
}

function showJoin(other) {
  const cell = (entity, name) => html("td", { dir: "auto" }, entity.merged[name].join(", "));
  const back = address("#entity", { id: shown.id });
  const join = () => edit("join", { other: other.id }).then(() => byId("problem").hidden && (location.hash = back));
  show(byId("facts"),
    html("h2", {}, `Are these the same ${session.run.runs[0].entity}?`),
    table({ class: "record" }, [], Object.keys(shown.merged).map((name) => row(name, [cell(shown, name), cell(other, name)]))),
    html("div", { class: "line" }, button("Join them", join, { class: "primary" }), html("a", { class: "button", href: back }, "Cancel")));
  show(byId("sources"), [shown, other].map(({ records: [first] }) => savedPage(first, address("source", placeOf(first)))));
}

const load = latestOnly(async (entity) => {
  const isSame = shown?.id === entity.id && shown.stamp === entity.stamp;
  shown = entity;
  if (asked.with) return showJoin(await call(address("entity", { id: asked.with })));
  show(ownVerdicts, shown.entries.length > 0 && entryList(shown.entries),
    shown.entries.some((entry) => entry.pending) && hint("The table shows these once they are ", link("#changes", "applied"), "."));
  if (isSame) return undefined; // a correction may be half typed
  return look(placeOf(entity.records.find((each) => hasPages(each.site)) ?? entity.records[0]));
}, (error) => {
  show(byId("facts"), link(backToTable(), "← The table"), empty("Not found", error.message));
  show(byId("sources"));
});

export const entity = {
  element: "entity",
  open(values) {
    [asked, shown] = [values, undefined];
    show(byId("facts"));
    this.update();
  },
  update: () => load(address("entity", { id: asked.id })),
};
