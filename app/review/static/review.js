// The review page: queues, keys, and talking to the server.

import { byId, count, empty, html, interval, percent, show } from "./dom.js";
import { showOverview } from "./overview.js";
import { selectedText, showPages, showQuestion } from "./question.js";

const POLL_MS = 3000;
const VIEWS = ["sample", "suspects", "overview"];
const UNREACHABLE = "The review server does not answer. Is `untemplate review` still running?";
const NOTHING_TO_DO = {
  sample: ["Nothing to review", "The last run extracted no values. Its summary says why."],
  suspects: ["No suspects", "The last run found no outliers, disagreements, doubtful merges or unconfirmed rules."],
};

let run; // changes when a run publishes
let progress; // changes with each verdict
let view;
let current; // the item on the screen
let pagesOf; // the item whose pages are on the screen
const unsaved = new Map(); // verdicts on their way to the server, so that the page never waits
const ownEntries = []; // undone first, before anything from another tab or another day

// Requests go one at a time, so verdicts and undos arrive in the order of their keys.
let requests = Promise.resolve();
const inTurn = (work) => (requests = requests.then(work).catch((error) => complain(error.message)));

async function call(path, body) {
  const isFile = body instanceof File;
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  const options = body && { method: "POST", headers, body: isFile ? body : JSON.stringify(body) };
  const response = await fetch(`api/${path}`, options).catch(() => Promise.reject(new Error(UNREACHABLE)));
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `The server refused the request (${response.status}).`);
}

function complain(message) {
  byId("problem").textContent = message;
  byId("problem").hidden = !message;
}

const say = (message) => (byId("status").textContent = message);
const verdictOn = (item) => unsaved.get(item.id) ?? progress.verdicts[item.id];
const queue = (name) => run.items.filter((item) => item.queue === name);

function listed() {
  const [site, field] = [byId("site-filter").value, byId("field-filter").value];
  const onSite = (item) => [item.record.site, item.other?.site].includes(site);
  return queue(view).filter((item) => (!site || onSite(item)) && (!field || item.field === field));
}

function nextOpen(after) {
  const items = listed();
  const at = items.findIndex((item) => item.id === after?.id) + 1;
  return [...items.slice(at), ...items.slice(0, at)].find((item) => !verdictOn(item));
}

function showHeader() {
  const [{ entity, run_id }] = run.runs;
  byId("project").textContent = `${entity} · run ${run_id}`;
  for (const name of ["sample", "suspects"]) {
    byId(`${name}-count`).textContent = `${count(queue(name).filter(verdictOn).length)}/${count(queue(name).length)}`;
  }
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  const [overall] = progress.quality;
  show(byId("rate"), "Error rate ",
    overall.reviewed ? [html("b", {}, percent(overall.error_rate)), ` (${interval(overall)})`] : "not measured yet");
  byId("undo").disabled = !progress.last && !unsaved.size;
}

function whyNoItem(items) {
  if (!queue(view).length) return empty(...NOTHING_TO_DO[view]);
  if (!items.length) return empty("Nothing matches", "Choose another site or field.");
  return empty("All reviewed", "Run the project again to learn from these verdicts, or press ← to look back.");
}

function showQueue() {
  const items = listed();
  const at = items.findIndex((item) => item.id === current?.id);
  byId("position").textContent = at < 0 ? "" : `${count(at + 1)} of ${count(items.length)}`;
  Object.assign(byId("progress"), { max: items.length || 1, value: items.filter(verdictOn).length });
  byId("value-answers").hidden = !current || Boolean(current.other);
  byId("merge-answers").hidden = !current?.other;
  if (current) {
    showQuestion(run, current, verdictOn(current));
    if (pagesOf !== current.id) showPages(run, current, onKey);
  } else {
    show(byId("question"), whyNoItem(items));
    show(byId("details"));
    show(byId("pages"));
  }
  pagesOf = current?.id;
}

function render() {
  showHeader();
  byId("queue").hidden = view === "overview";
  byId("overview").hidden = view !== "overview";
  if (view === "overview") showOverview(run, progress.quality);
  else showQueue();
}

function go(item) {
  current = item;
  closeCorrection();
  if (item && item.queue !== view) {
    view = item.queue;
    history.replaceState(null, "", `#${view}`);
  }
  render();
}

function openView() {
  view = VIEWS.find((name) => location.hash === `#${name}`) ?? VIEWS[0];
  pagesOf = undefined;
  go(nextOpen());
}

function offer(id, all, names) {
  const chosen = byId(id).value;
  show(byId(id), html("option", { value: "" }, all), names.map((name) => html("option", { value: name }, name)));
  byId(id).value = names.includes(chosen) ? chosen : "";
}

async function refresh() {
  const latest = await call("progress");
  if (byId("problem").textContent === UNREACHABLE) complain("");
  const published = latest.stamp !== run?.stamp;
  const changed = published || latest.last !== progress.last;
  if (published) {
    run = await call("run");
    offer("site-filter", "All sites", run.sites.map((site) => site.name));
    offer("field-filter", "All fields", run.fields.map((field) => field.name));
    if (view) say(`Run ${run.runs[0].run_id} was published. The queues are up to date.`);
  }
  progress = latest;
  if (!view) return openView();
  // The item on the screen stays even if the new run dropped it: the next key press is meant for it.
  current ??= published ? nextOpen() : undefined;
  if (changed) render();
}

function judge(answer, correction = "") {
  const item = current;
  if (!item || Boolean(item.other) !== ["same", "different"].includes(answer)) return;
  const verdict = { answer, correction: correction ? [correction] : [] };
  unsaved.set(item.id, verdict);
  complain("");
  go(nextOpen(item));
  inTurn(async () => {
    try {
      progress = await call("verdicts", { item: item.id, answer, correction });
      ownEntries.push(progress.entry);
      say(`${item.other ? "The pair" : `${item.field} “${item.value}”`} marked ${answer}`);
    } catch (error) {
      go(item);
      throw new Error(`Not saved. ${error.message}`);
    } finally {
      if (unsaved.get(item.id) === verdict) unsaved.delete(item.id);
      render();
    }
  });
}

async function undo() {
  const entry = ownEntries.at(-1) ?? progress.last;
  if (!entry) return say("Nothing to undo");
  try {
    progress = await call("undo", { entry });
  } catch (error) {
    if (error.message !== UNREACHABLE) ownEntries.pop();
    throw error;
  }
  ownEntries.pop();
  const { items } = progress;
  say(items.length === 1 ? "Verdict undone" : `${count(items.length)} verdicts undone`);
  go((view !== "overview" && run.items.find((item) => item.id === items[0])) || current);
}

function move(by) {
  const items = listed();
  const at = items.findIndex((item) => item.id === current?.id);
  go(at < 0 ? (by > 0 ? nextOpen() : items.at(-1)) : (items[at + by] ?? current));
}

function openCorrection() {
  if (!current || current.other) return;
  const many = run.fields.find((field) => field.name === current.field)?.many;
  byId("correction-hint").textContent = `${many ? "Separate several values with |. " : ""}Enter saves, Esc cancels.`;
  byId("correction").hidden = false;
  byId("right-value").value = selectedText() || verdictOn(current)?.correction.join(" | ") || current.value;
  byId("right-value").focus();
  byId("right-value").select();
}

function closeCorrection() {
  byId("right-value").blur();
  byId("correction").hidden = true;
}

async function upload(file) {
  const suffix = /\.(csv|tsv|xlsx)$/i.exec(file.name)?.[1].toLowerCase();
  if (!suffix) throw new Error(`${file.name} is not a CSV or xlsx file.`);
  complain("");
  progress = await call(`sheet.${suffix}`, file);
  if (progress.entry) ownEntries.push(progress.entry);
  say(`${file.name}: ${count(progress.imported)} new, ${count(progress.unchanged)} unchanged`);
  render();
}

const ACTIONS = {
  ...Object.fromEntries(["right", "wrong", "same", "different"].map((answer) => [answer, () => judge(answer)])),
  ...Object.fromEntries(VIEWS.map((name) => [name, () => (location.hash = name)])),
  correct: openCorrection,
  undo: () => inTurn(undo),
  previous: () => move(-1),
  next: () => move(1),
  help: () => byId("help").showModal(),
  upload: () => byId("sheet").click(),
};
const KEYS = {
  r: "right", w: "wrong", c: "correct", s: "same", d: "different", u: "undo", "?": "help",
  arrowleft: "previous", arrowright: "next", 1: "sample", 2: "suspects", 3: "overview",
};

function onKey(event) {
  if (event.isComposing || byId("help").open || !view) return;
  if (event.key === "Escape") return closeCorrection();
  if (event.target === byId("right-value") || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = KEYS[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  // A held key must not judge values that nobody has seen.
  if (!event.repeat || action === "previous" || action === "next") ACTIONS[action]();
}

document.addEventListener("keydown", onKey);
window.addEventListener("hashchange", () => view && openView());
for (const button of document.querySelectorAll("[data-action]")) {
  button.addEventListener("click", () => ACTIONS[button.dataset.action]());
}
byId("filters").addEventListener("change", () => go(nextOpen()));
byId("correction").addEventListener("submit", (event) => {
  event.preventDefault();
  const typed = byId("right-value").value.trim();
  if (typed === current.value) say("That is the value already. Change it, or press Esc and then R.");
  else judge("wrong", typed);
});
byId("sheet").addEventListener("change", ({ target }) => {
  const [file] = target.files;
  if (file) inTurn(() => upload(file).finally(() => (target.value = "")));
});
window.addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

async function poll() {
  await inTurn(refresh);
  setTimeout(poll, POLL_MS);
}
poll();
