// Teaching by pointing: pick a value on a saved page, and name its field.

import { button, byId, empty, hint, html, offer, show } from "./dom.js";
import { showTaughtFields } from "./fields.js";
import { savedPage } from "./frames.js";
import { address, call, complain, latestOnly, save, session } from "./session.js";
import { NUMBER, clearTrial, highlight, runTrial, showContent, watchClicks } from "./trial.js";

let state; // of the page on the screen, as the server has it
let frame;
let row = 0; // the number of the row that the next value belongs to
let startsChild = false;
const skipped = new Set(); // pages that have been on the screen

const openPage = (page) => (location.hash = address("#teach", { site: state.site, page }));
const step = (kind, body) => save(`teaching/${kind}`, { site: state.site, page: state.page, ...body });
const ignore = () => {}; // the banner says why a step failed

function point(field, naming) {
  const text = byId("picked").value.trim();
  if (!text) return complain(new Error("Click or select a value on the saved page first."));
  const saved = step("point", { row, field, text, naming, starts_child: startsChild });
  startsChild = false;
  return saved.then(() => byId("picked").value.trim() === text && pick([]), ignore);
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

function pointedList({ record, values, children }) {
  const parent = (field) => field.split(".")[0];
  const cells = [
    ...Object.entries(values).map(([field, texts]) => [field, null, texts]),
    ...Object.entries(children).flatMap(([field, byChild]) => Object.entries(byChild).map(([child, texts]) => [field, Number(child), texts]))
      .sort(([left, m], [right, n]) => parent(left).localeCompare(parent(right)) || m - n),
  ];
  return cells.map(([field, child, texts]) => texts.map((text) => html("div", { class: "line pointed" },
    html("span", { class: "hint" }, child === null ? field : `${field} ${child + 1}`),
    html("span", { dir: "auto", title: text }, text),
    button("×", () => {
      row = record; // a value that is pointed at again belongs here
      step("unpoint", { row, field, child, text }).catch(ignore);
    }, { class: "quiet", "aria-label": `Remove ${field} ${text}` }))));
}

function showFieldButtons({ fields, rows }) {
  const isUsed = ({ name }) => rows.some(({ values, children }) => Object.hasOwn(values, name) || Object.hasOwn(children, name));
  const isAside = (field) => field.discovered && !isUsed(field);
  const buttons = (some) => some.map(({ name }) => button(name, () => point(name)));
  show(byId("field-buttons"), buttons(fields.filter((field) => !isAside(field))));
  show(byId("discovered-buttons"), buttons(fields.filter(isAside)));
  byId("discovered").hidden = !fields.some(isAside);
}

function render() {
  const { fields, next_row: nextRow } = state;
  const choose = (number) => () => {
    row = number;
    render();
  };
  const isFilled = state.rows.some(({ record }) => record === row);
  const rows = isFilled ? state.rows : [...state.rows, { record: row, values: {}, children: {} }].sort((left, right) => left.record - right.record);
  showFieldButtons(state);
  showTaughtFields(state);
  show(byId("pointed"),
    rows.map((own, at) => html("section", {},
      rows.length > 1 && button(`Row ${at + 1}`, choose(own.record), { class: "chip", "aria-pressed": own.record === row }),
      pointedList(own))),
    state.rows.length ? html("div", { class: "line" },
      isFilled && button("Next row", choose(nextRow), { class: "small", title: "For a page that lists several records" }),
      fields.some((field) => field.inner && field.many) && button("Next child", () => (startsChild = true), { class: "small" }))
      : hint("Nothing yet. Start with what the record is called."));
  show(byId("taught"), state.taught.filter((page) => page !== state.page).map((page) => button(page, () => openPage(page), { class: "chip", title: page })));
  byId("taught-pages").hidden = !byId("taught").childElementCount;
  byId("only").checked = state.only;
  byId("only-choice").hidden = !state.discovered;
}

function showPage() {
  const { site, page } = state;
  [frame, row, startsChild] = [undefined, state.rows.at(-1)?.record ?? 0, false];
  skipped.add(`${site} ${page}`);
  byId("teach-page").value = page;
  history.replaceState(null, "", address("#teach", { site, page }));
  offer(byId("new-type"), "Type: guess", state.types);
  pick([]);
  clearTrial();
  loadPages(address("teaching/pages", { site }));
  show(byId("teach-frame"), page ? savedPage({ site, page }, address("pointable", { site, page }), (loaded) => {
    frame = loaded;
    watchClicks(frame, onPick);
    showHidden();
    showContent(frame);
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
  if (state.problem) complain(new Error(`${state.problem} This is another of its pages.`));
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
    const isKnown = sites.some((each) => each.name === site);
    if (site && !isKnown) complain(new Error(`"${site}" is not a site with saved pages.`));
    byId("teach-site").value = isKnown ? site : state?.site ?? (sites.find((each) => each.pages && !each.records) ?? sites[0]).name;
    state = undefined;
    return load(address("teaching", { site: byId("teach-site").value, page: isKnown && page }));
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
byId("only").addEventListener("change", ({ target }) =>
  save("teaching/only", { site: state.site, only: target.checked }).catch(render));
byId("new-field").addEventListener("submit", (event) => {
  event.preventDefault();
  point(byId("new-name").value.trim(), { type: byId("new-type").value || null, many: byId("new-many").checked });
});
