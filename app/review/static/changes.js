// What the pending verdicts would change, applying them, and the list of all verdicts.

import { beforeAndAfter, differenceTable } from "./differences.js";
import { button, byId, count, firstOf, hint, html, link, pager, plural, show } from "./dom.js";
import { address, complain, inTurn, latestOnly, session, undo } from "./session.js";

const RUNNING_POLL_MS = 1000;
const FIRST_CHANGES = 20;

let timer;
let start = 0; // in the list of verdicts

const TAGS = { pending: "pending", held: "held", idle: "no effect", replaced: "replaced" };

export function entryList(entries) {
  const line = ({ entry, words, at, state, why }) => html("li", { class: "line" },
    html("span", { dir: "auto", title: new Date(at).toLocaleString() }, words, TAGS[state] && html("span", { class: "tag" }, TAGS[state]), why && hint(why)),
    button("Undo", () => inTurn(() => undo(entry)), { class: "small", "aria-label": `Undo ${words}` }));
  return html("ul", { class: "entries" }, entries.map(line));
}

const example = (change) => html("div", { title: change.page, dir: "auto" }, beforeAndAfter(change));

function heading({ pending, held, idle, held_sites: heldSites }) {
  const parts = [
    pending && `${plural(pending, "verdict is", "verdicts are")} not in the table yet`,
    held ? `${plural(held, "verdict is", "verdicts are")} held` : heldSites.length > 0 && `Changes on ${heldSites.join(", ")} are held`,
    idle && `${plural(idle, "verdict has", "verdicts have")} no effect`,
  ];
  return parts.filter(Boolean).join(". ") || "The table has every verdict";
}

function outcome(kind, summary, held) {
  const holds = held.length > 0 && html("div", { class: "warning" },
    html("b", {}, `These changes are large, so the last good values ${kind === "preview" ? "stay unless you accept them" : "stayed. Preview again to accept them"}.`),
    firstOf(held, FIRST_CHANGES, ({ site, message, examples }) => html("div", {}, `${site}: ${message}`, examples.map(example)), (lines) => lines));
  const entities = plural(summary.entities, "entity", "entities");
  const notes = summary.notes.map((note) => html("p", { class: "warning" }, note));
  if (kind !== "preview") return [html("p", { class: "yes" }, `Run ${summary.run_id} was published, with ${entities}. `, link("#table", "See the table")), notes, holds];
  return [
    html("p", {}, `The table would have ${entities}. It has ${count(summary.entities_before)} now.`),
    differenceTable(summary),
    notes,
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
      html("h2", {}, heading(session.progress)),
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
