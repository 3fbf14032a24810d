// One entity: where each value came from, and the verdicts that mend it.

import { entryList } from "./changes.js";
import { closeForm, correctionForm, moveForm, openKey } from "./correction.js";
import { button, byId, empty, firstOf, hint, html, keepingFocus, link, plural, row, show, table } from "./dom.js";
import { hasPages, savedPage, selectedText } from "./frames.js";
import { address, call, complain, latestOnly, save, session } from "./session.js";
import { backToTable } from "./table.js";

const FIRST_SOURCES = 8;
const FIRST_CHILDREN = 20;

let asked; // id, and `with`: the entity that it may be joined with
let shown; // the entity
let focus; // the record, cell or value whose page is on the screen
let openCell; // the key of the child's cell whose values and buttons are shown
let isFormPlaced; // while the entity is drawn: the open form has found its value again
const ownVerdicts = html("section", { id: "own-verdicts" });

const placeOf = ({ site, page, record }) => ({ site, page, record });
const isAt = (left, right) => left.site === right.site && left.page === right.page && left.record === right.record;
const isShown = (target) => isAt(target, focus) && ["field", "child", "position"].every((part) => target[part] === focus[part]);
const fieldOf = (name) => session.run.fields.find((field) => field.name === name) ?? {};
const sitesOf = (targets) => [...new Set(targets.map(({ site }) => site))];
const small = (label, act, name) => button(label, act, { class: "small", ...(name ? { "aria-label": name } : {}) });

const edit = (action, more) => save("edits", { stamp: shown.stamp, entity: shown.id, action, ...more });
const click = (action, more) => () => edit(action, more).catch(() => {}); // the banner says why

function look(target) {
  focus = target;
  show(byId("sources"), savedPage(target, address("source", target)));
  render();
}

// A holder for the form of one value, and the function that opens it. A form that is open moves to the new holder.
function formFor(scope, action, targets, value) {
  const [{ site, field }] = targets;
  const key = JSON.stringify([shown.id, scope, field, value]);
  const holder = html("div");
  const store = (text) => edit(action, { targets, text });
  if (openKey() === key) {
    moveForm(holder, store);
    isFormPlaced = true;
  }
  const isName = fieldOf(field).core;
  return [holder, () => correctionForm(holder, { key, site, field, value, isName, text: selectedText() || value || "" }, store)];
}

function askToRemoveName(holder, field, remove) {
  const removeIt = () => {
    show(holder);
    remove();
  };
  closeForm();
  show(holder, html("div", { class: "warning", role: "alertdialog", "aria-label": `Remove the ${field}?` },
    html("p", {}, `The record is known by its ${field}. Without it, the row stays but may no longer merge. To remove the row, use Junk.`),
    html("div", { class: "line" }, small("Remove it anyway", removeIt), small("Cancel", () => show(holder)))));
}

function variantBlock(scope, { value, chosen, targets }) {
  const [{ field }] = targets;
  const [form, type] = formFor(scope, "correct", targets, value);
  const chip = (target) => button(target.site, () => look(target), { class: "chip", title: target.page, "aria-pressed": isShown(target) });
  const remove = click("correct", { targets });
  return html("div", { class: "variant" },
    html("p", { dir: "auto", class: chosen ? "chosen" : "outvoted" }, value, !chosen && html("span", { class: "tag" }, "not in the table")),
    html("div", { class: "line" },
      firstOf(targets, FIRST_SOURCES, chip, (chips) => chips),
      small("Correct", type, !scope && `Correct ${field} ${value}`),
      small("Remove", fieldOf(field).core ? () => askToRemoveName(form, field, remove) : remove, !scope && `Remove ${field} ${value}`)),
    form);
}

// `scope` says which child the cell is of. A list grows in each record that gives it whole, so that none of it is lost.
function cellBlock(scope, { field, variants, fullest }, own) {
  const adds = fieldOf(field).many && variants.length > 0;
  const lacks = !variants.some(({ targets }) => targets.some((target) => isAt(target, own)));
  const targets = adds ? fullest : [{ ...own, field }];
  const [form, type] = formFor(scope, "fill", targets);
  return [
    html("div", { class: "line" }, html("h3", {}, field),
      (adds || lacks) && small(adds ? "Add" : `Fill for ${own.site}`, type, `${adds ? "Add" : "Fill"} ${field}`)),
    form,
    variants.map((variant) => variantBlock(scope, variant)),
  ];
}

function childRows(parent, { chosen, targets, cells }, scope) {
  const pick = ({ field, variants }, number) => {
    const texts = variants.filter((variant) => variant.chosen || !chosen).map(({ value }) => value);
    const open = () => {
      openCell = `${scope} ${number}`;
      look(variants[0]?.targets[0] ?? { ...targets[0], field });
    };
    return html("td", {}, button(texts.join(", ") || "–", open, { class: "cell", dir: "auto", "aria-pressed": openCell === `${scope} ${number}` }));
  };
  const line = html("tr", {}, cells.map(pick),
    html("td", { class: "hint" }, sitesOf(targets).join(", "), !chosen && html("span", { class: "tag" }, "not in the table")));
  const cell = cells.find((_, number) => openCell === `${scope} ${number}`);
  if (!cell) return line;
  const own = targets.find((target) => isAt(target, focus)) ?? targets[0];
  return [line, html("tr", {}, html("td", { colspan: cells.length + 1 },
    cellBlock(scope, cell, own), small("This row is junk", click("junk", { targets }))))];
}

function childrenBlock({ field: parent, children }) {
  // A child is known by its first value, which a new run is likelier to keep than its position.
  const names = children.map(({ cells }) => `${parent} ${cells[0].variants[0]?.value}`);
  const scopes = names.map((name, at) => `${name} ${names.slice(0, at).filter((other) => other === name).length}`);
  const isOpenBelow = scopes.slice(FIRST_CHILDREN).some((scope) => openCell?.startsWith(`${scope} `));
  const columns = () => [...children[0].cells.map(({ field }) => field.slice(parent.length + 1)), "sites"];
  return [html("h3", {}, parent), children.length
    ? firstOf(children, isOpenBelow ? children.length : FIRST_CHILDREN, (child, at) => childRows(parent, child, scopes[at]),
      (rows) => table({ class: "record children" }, columns(), rows))
    : hint("None.")];
}

function sourceLine(source, isSitesOnly) {
  const where = `${source.site} · ${source.page}${hasPages(source.site) && !source.record ? "" : `, row ${source.record + 1}`}`;
  const name = isSitesOnly ? source.site : where;
  return html("div", { class: "line source" },
    button(where, () => look(source), { class: "cell", title: where, "aria-pressed": isAt(source, focus) }),
    hasPages(source.site) && html("a", { class: "button small", href: address("#teach", { site: source.site, page: source.page }) }, "Teach"),
    shown.members > 1 && small("Split off", click("split", { targets: [source] }), `Split off ${name}`),
    small("Junk", click("junk", { targets: [source] }), `Junk on ${name}`));
}

function siteLines(site) {
  const targets = shown.records.filter((source) => source.site === site);
  if (targets.length === 1) return sourceLine(targets[0], true);
  return [
    html("div", { class: "line source" }, html("h3", {}, `${plural(targets.length, "record")} on ${site}`),
      shown.members > targets.length && small("Split off all", click("split", { targets }), `Split off all of ${site}`),
      small("Junk all", click("junk", { targets }), `Junk all of ${site}`)),
    firstOf(targets, FIRST_SOURCES, (source) => sourceLine(source, false), (lines) => lines),
  ];
}

// A new run may have taken away the value that is being corrected. The typed text stays, for the user to copy.
function strayForm() {
  if (isFormPlaced || !openKey()?.startsWith(`["${shown.id}"`)) return undefined;
  const holder = html("div");
  moveForm(holder, () => Promise.reject(new Error("Not saved. The value has changed since you began. Copy your text, and correct the new one.")));
  return holder;
}

const render = () => keepingFocus(() => {
  isFormPlaced = false;
  const blocks = shown.fields.map((field) =>
    html("section", { class: "field" }, field.children ? childrenBlock(field) : cellBlock("", field, placeOf(focus))));
  show(byId("facts"),
    link(backToTable(), "← The table"),
    html("div", { class: "line" }, html("h2", { dir: "auto" }, shown.name),
      html("a", { class: "button small", href: address("#table", { join: shown.id, name: shown.name }) }, "Join with…")),
    ownVerdicts,
    strayForm(),
    blocks,
    html("section", { class: "field" }, html("h3", {}, plural(shown.members, "record")),
      firstOf(sitesOf(shown.records), FIRST_SOURCES, siteLines, (lines) => lines)));
});

function showJoin(other) {
  const cell = (entity, name) => html("td", { dir: "auto" }, entity.merged[name].join(", "));
  const back = address("#entity", { id: shown.id });
  const join = () => edit("join", { other: other.id }).then(() => (location.hash = back), () => {});
  show(byId("facts"),
    html("h2", {}, `Are these the same ${session.run.runs[0].entity}?`),
    table({ class: "record" }, [], Object.keys(shown.merged).map((name) => row(name, [cell(shown, name), cell(other, name)]))),
    html("div", { class: "line" }, button("Join them", join, { class: "primary" }), html("a", { class: "button", href: back }, "Cancel")));
  show(byId("sources"), [shown, other].map(({ fullest }) => savedPage(fullest, address("source", fullest))));
}

const load = latestOnly(async (entity) => {
  const isSame = shown?.id === entity.id && shown.stamp === entity.stamp;
  shown = entity;
  if (asked.with) return showJoin(await call(address("entity", { id: asked.with })));
  show(ownVerdicts, shown.entries.length > 0 && entryList(shown.entries),
    shown.entries.some((entry) => entry.state === "pending") && hint("The table shows these once they are ", link("#changes", "applied"), "."));
  return isSame ? undefined : look(entity.fullest);
}, (error) => {
  if (shown && openKey()) return complain(error); // what is being typed stays
  show(byId("facts"), link(backToTable(), "← The table"), empty("Not found", error.message));
  return show(byId("sources"));
});

export const entity = {
  element: "entity",
  open(values) {
    if (values.id !== asked?.id) openCell = undefined;
    [asked, shown] = [values, undefined];
    show(byId("facts"));
    this.update();
  },
  update: () => load(address("entity", { id: asked.id })),
};
