// Teaching by pointing: pick a value on a saved page, and name its field.

import { button, byId, empty, hint, html, offer, show } from "./dom.js";
import { savedPage } from "./frames.js";
import { parentOf } from "./question.js";
import { address, call, complain, inTurn, latestOnly, record, session } from "./session.js";
import { NUMBER, clearTrial, highlight, runTrial, watchClicks } from "./trial.js";

let state; // of the page on the screen, as the server has it
let frame;
let row = 0; // the record that the next value belongs to; one past the last starts a new one
let startsChild = false;
const skipped = new Set(); // pages that have been on the screen

const openPage = (page) => (location.hash = address("#teach", { site: state.site, page }));

function save(change, named = {}) {
  complain();
  const { site, page } = state;
  return inTurn(async () => {
    const { records } = await call(address("teaching", { site, page })); // an earlier click may be newer than the screen
    change(records);
    await record("teaching", { site, page, records, named, only: byId("only").checked });
  });
}

function point(field, named) {
  const text = byId("picked").value.trim();
  if (!text) return complain(new Error("Click or select a value on the saved page first."));
  const [at, isNewChild] = [row, startsChild];
  startsChild = false;
  const add = (records) => {
    const own = (records[Math.min(at, records.length)] ??= { values: {}, children: {} });
    const joined = (texts = []) => (field.many ? [...new Set([...texts, text])] : [text]);
    if (!field.inner) return void (own.values[field.name] = joined(Object.hasOwn(own.values, field.name) ? own.values[field.name] : []));
    const siblings = Object.entries(own.children).filter(([name]) => parentOf(name) === parentOf(field.name));
    const last = Math.max(-1, ...siblings.flatMap(([, cells]) => Object.keys(cells).map(Number)));
    const cells = (own.children[field.name] ??= {});
    const child = last < 0 || isNewChild || (cells[last] && !field.many) ? last + 1 : last;
    return void (cells[child] = joined(cells[child]));
  };
  return save(add, named).then(() => byId("problem").hidden && byId("picked").value.trim() === text && pick([]));
}

function pick(choices, range) {
  byId("picked").value = choices[0] ?? "";
  const other = (text) => button(text, () => (byId("picked").value = text), { class: "chip", title: text });
  show(byId("choices"), choices.length > 1 && choices.map(other));
  if (!choices.length) byId("new-field").reset();
  highlight(frame, "picked", range ? [range] : []);
}

let clicked; // the range of the last click, unless a selection came after it
const loadChoices = latestOnly((choices) => clicked && pick(choices, clicked));

function onPick(text, element, range) {
  clicked = element && range;
  if (!element) return pick([text], range);
  byId("picked").value = "";
  return loadChoices("teaching/choices", { site: state.site, page: state.page, element: Number(element.getAttribute(NUMBER)), text });
}

function pointedList(own, at) {
  const remove = (field, child, text) => save((records) => {
    const [cells, key] = child === null ? [records[at].values, field] : [records[at].children[field], child];
    cells[key] = cells[key].filter((each) => each !== text);
    if (!cells[key].length) delete cells[key];
  });
  const cells = [
    ...Object.entries(own.values).map(([field, texts]) => [field, null, texts]),
    ...Object.entries(own.children).flatMap(([field, byChild]) => Object.entries(byChild).map(([child, texts]) => [field, Number(child), texts]))
      .sort(([one, m], [other, n]) => parentOf(one).localeCompare(parentOf(other)) || m - n),
  ];
  return cells.map(([field, child, texts]) => texts.map((text) => html("div", { class: "line pointed" },
    html("span", { class: "hint" }, child === null ? field : `${field} ${child + 1}`),
    html("span", { dir: "auto", title: text }, text),
    button("×", () => remove(field, child, text), { class: "quiet", "aria-label": `Remove ${field} ${text}` }))));
}

function render() {
  const { records, fields } = state;
  row = Math.min(row, records.length);
  const choose = (at) => () => {
    row = at;
    render();
  };
  const rows = row === records.length && row > 0 ? [...records, { values: {}, children: {} }] : records;
  show(byId("field-buttons"), fields.map((field) => button(field.name, () => point(field))));
  show(byId("pointed"),
    rows.map((own, at) => html("section", {},
      rows.length > 1 && button(`Row ${at + 1}`, choose(at), { class: "chip", "aria-pressed": at === row }),
      pointedList(own, at))),
    records.length ? html("div", { class: "line" },
      row < records.length && button("Next row", choose(records.length), { class: "small", title: "For a page that lists several records" }),
      fields.some((field) => field.inner && field.many) && button("Next child", () => (startsChild = true), { class: "small" }))
      : hint("Nothing yet. Start with what the record is called."));
  show(byId("taught"), state.taught.filter((page) => page !== state.page).map((page) => button(page, () => openPage(page), { class: "chip", title: page })));
  byId("taught-pages").hidden = !byId("taught").childElementCount;
  if (records.length) byId("only").checked = state.only;
  byId("only-choice").hidden = !state.discovered;
}

function showPage() {
  const { site, page } = state;
  [frame, row, startsChild] = [undefined, Math.max(state.records.length - 1, 0), false];
  skipped.add(`${site} ${page}`);
  byId("teach-page").value = page;
  history.replaceState(null, "", address("#teach", { site, page }));
  offer(byId("new-type"), "Type: guess", state.types);
  byId("only").checked = state.only;
  pick([]);
  clearTrial();
  loadPages(address("teaching/pages", { site }));
  show(byId("teach-frame"), page ? savedPage({ site, page }, address("pointable", { site, page }), (loaded) => {
    frame = loaded;
    watchClicks(frame, onPick);
    showHidden();
    trial();
  }) : html("figure", {}, empty("No saved page", "This site’s sources gave no page. The overview says why.")));
}

const isSkipped = (page) => skipped.has(`${state.site} ${page}`);
const trial = () => frame && runTrial(state, frame, isSkipped, openPage);
const showHidden = () => frame?.contentDocument.documentElement.toggleAttribute("data-untemplate-all", byId("show-hidden").checked);
const loadPages = latestOnly((names) => show(byId("page-names"), names.map((value) => html("option", { value }))));

const load = latestOnly((loaded) => {
  if (byId("teach").hidden) return;
  const isNew = loaded.site !== state?.site || loaded.page !== state.page;
  state = loaded;
  if (isNew) showPage();
  else trial();
  render();
});

export const teach = {
  element: "teach",
  open({ site, page }) {
    const sites = session.run.sites.filter((each) => each.kind === "pages");
    byId("teaching").hidden = !sites.length;
    if (!sites.length) return show(byId("teach-frame"), html("figure", {}, empty("No pages to teach", "All sources of this project are tables.")));
    offer(byId("teach-site"), "", sites.map((each) => each.name));
    byId("teach-site").value = site ?? state?.site ?? (sites.find((each) => each.pages && !each.records) ?? sites[0]).name;
    state = undefined;
    return load(address("teaching", { site: byId("teach-site").value, page }));
  },
  update: () => state && load(address("teaching", { site: state.site, page: state.page })),
};

byId("teach-site").addEventListener("change", ({ target }) => (location.hash = address("#teach", { site: target.value })));
byId("teach-page").addEventListener("input", ({ target }) => loadPages(address("teaching/pages", { site: state.site, part: target.value })));
byId("teach-page").addEventListener("change", ({ target }) => target.value && openPage(target.value));
byId("another-page").addEventListener("click", async () => {
  const names = await call(address("teaching/pages", { site: state.site })).catch(complain);
  if (names?.length) openPage(names.find((page) => !isSkipped(page)) ?? names[(names.indexOf(state.page) + 1) % names.length]);
});
byId("show-hidden").addEventListener("change", showHidden);
byId("only").addEventListener("change", () => state.records.length && save(() => {}));
byId("new-field").addEventListener("submit", (event) => {
  event.preventDefault();
  const [name, type, many] = [byId("new-name").value.trim(), byId("new-type").value, byId("new-many").checked];
  const known = state.fields.find((field) => field.name === name);
  point(known ?? { name, many, inner: name.includes(".") }, known ? {} : { [name]: { many, ...(type ? { type } : {}) } });
});
