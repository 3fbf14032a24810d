// What the pending verdicts would change, applying them, and the list of all verdicts.

import { button, byId, count, firstOf, hint, html, link, pager, plural, show, table } from "./dom.js";
import { address, complain, inTurn, latestOnly, session, undo } from "./session.js";

const RUNNING_POLL_MS = 1000;
const FIRST_CHANGES = 20;
const LONGEST_EXAMPLE = 160;

let timer;
let start = 0; // in the list of verdicts

export function entryList(entries) {
  const line = ({ entry, words, at, pending }) => html("li", { class: "line" },
    html("span", { dir: "auto", title: new Date(at).toLocaleString() }, words, pending && html("span", { class: "tag" }, "pending")),
    button("Undo", () => inTurn(() => undo(entry)), { class: "small", "aria-label": `Undo ${words}` }));
  return html("ul", { class: "entries" }, entries.map(line));
}

const clipped = (text) => (text.length > LONGEST_EXAMPLE ? `${text.slice(0, LONGEST_EXAMPLE)}…` : text);

const example = ({ page, old, new: now }) => html("div", { title: page, dir: "auto" },
  old && html("del", {}, clipped(old)), old && now && " → ", now && html("ins", {}, clipped(now)));

function changeTable(found) {
  const size = (change) => change.added + change.changed + change.removed;
  const number = (value) => html("td", {}, value ? count(value) : "");
  const line = (change) => html("tr", {}, html("td", {}, change.site), html("td", {}, change.field),
    [change.added, change.changed, change.removed].map(number), html("td", { class: "examples" }, change.examples.map(example)));
  const columns = ["site", "field", "added", "changed", "removed", "examples"];
  return firstOf(found.toSorted((one, other) => size(other) - size(one)), FIRST_CHANGES, line,
    (rows) => html("div", { class: "scrolls" }, table({ class: "data" }, columns, rows)));
}

function outcome(kind, summary, held) {
  const holds = held.length > 0 && html("div", { class: "warning" },
    html("b", {}, `These changes are large, so the last good values ${kind === "preview" ? "stay unless you accept them" : "stayed. Preview again to accept them"}.`),
    firstOf(held, FIRST_CHANGES, ({ site, message, examples }) => html("div", {}, `${site}: ${message}`, examples.map(example)), (lines) => lines));
  const entities = plural(summary.entities, "entity", "entities");
  if (kind !== "preview") return [html("p", { class: "yes" }, `Run ${summary.run_id} was published, with ${entities}. `, link("#table", "See the table")), holds];
  return [
    html("p", {}, `The table would have ${entities}. It has ${count(summary.entities_before)} now.`),
    summary.preview.length ? changeTable(summary.preview) : !holds && hint("No site’s values would change."),
    holds,
  ];
}

const loadPreview = latestOnly(({ kind, running, outdated, summary, error }) => {
  clearTimeout(timer);
  if (running) timer = setTimeout(loadPreview, RUNNING_POLL_MS, "preview");
  const { pending } = session.progress;
  const isCurrent = summary && (kind === "preview" ? !outdated : !pending || summary.run_id > session.run.runs[0].run_id);
  const isPreviewed = isCurrent && kind === "preview";
  const held = isCurrent ? summary.sites.flatMap((site) => site.held.map((symptom) => ({ ...symptom, site: site.name }))) : [];
  const step = (label, asked, isMain) => button(label, () => {
    complain();
    loadPreview("preview", { kind: asked });
  }, { ...(isMain ? { class: "primary" } : {}), ...(running ? { disabled: "" } : {}) });
  show(byId("preview"),
    html("div", { class: "line" },
      html("h2", {}, pending ? `${plural(pending, "verdict is", "verdicts are")} not in the table yet` : "The table has every verdict"),
      step("Preview", "preview", !isPreviewed), step("Apply", "apply", isPreviewed),
      isPreviewed && held.length > 0 && step("Apply and accept", "accept")),
    running && [html("progress", { "aria-label": "Running" }), hint(kind === "preview" ? "Trying the verdicts on the saved pages…" : "Running the project on the saved pages…")],
    error && html("p", { class: "warning" }, `The run failed. ${error}`),
    isCurrent ? outcome(kind, summary, held)
      : !running && hint(outdated && "The last preview is out of date. ", "Both run the project on the saved pages, and fetch nothing. A preview publishes nothing."));
});

const loadHistory = latestOnly(({ entries, total, size }) => show(byId("history"),
  entries.length ? entryList(entries) : hint("None."),
  pager(start, size, total, showHistory)));

function showHistory(from) {
  start = from;
  loadHistory(address("history", { words: byId("history-words").value, start }));
}

byId("history-words").addEventListener("input", () => showHistory(0));

function update() {
  loadPreview("preview");
  showHistory(start);
}

export const changes = { element: "changes", open: update, update };
