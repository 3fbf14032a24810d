// The sample and the suspects: one item at a time.

import { closeForm, correctionForm, hasDraft } from "./correction.js";
import { byId, count, empty, offer, show } from "./dom.js";
import { selectedText } from "./frames.js";
import { showPages, showQuestion } from "./question.js";
import { inTurn, save, say, session, undo } from "./session.js";

// Nobody reads a value in less. A verdict that comes sooner was meant for the one before.
const SEEN_MS = 400;
const NOTHING_TO_DO = {
  sample: ["Nothing to review", "The last run extracted no values. The overview says why, and Teach can mend it."],
  suspects: ["No suspects", "The last run found no outliers, disagreements, doubtful merges or unconfirmed rules."],
};

let name; // of the queue
let current; // the item on the screen
let pagesOf; // the item whose pages are on the screen
let unseen; // a timer, while the item is new on the screen
const unsaved = new Map(); // verdicts on their way to the server, so that the page never waits

const verdictOn = (item) => unsaved.get(item.id) ?? session.progress.verdicts[item.id];
const itemsOf = (queueName) => session.run.items.filter((item) => item.queue === queueName);
const isOpen = () => !byId("queue").hidden;

export function queueCount(queueName) {
  const items = itemsOf(queueName);
  return `${count(items.filter(verdictOn).length)}/${count(items.length)}`;
}

function listed() {
  const [site, field] = [byId("site-filter").value, byId("field-filter").value];
  const onSite = (item) => [item.record.site, item.other?.site].includes(site);
  return itemsOf(name).filter((item) => (!site || onSite(item)) && (!field || item.field === field));
}

function nextOpen(after) {
  const items = listed();
  const at = items.findIndex((item) => item.id === after?.id) + 1;
  return [...items.slice(at), ...items.slice(0, at)].find((item) => !verdictOn(item));
}

function whyNoItem(items) {
  if (!itemsOf(name).length) return empty(...NOTHING_TO_DO[name]);
  if (!items.length) return empty("Nothing matches", "Choose another site or field.");
  return empty("All reviewed", "Preview and apply these verdicts under Changes, or press ← to look back.");
}

function render() {
  const items = listed();
  const at = items.findIndex((item) => item.id === current?.id);
  byId("position").textContent = at < 0 ? "" : `${count(at + 1)} of ${count(items.length)}`;
  Object.assign(byId("progress"), { max: items.length || 1, value: items.filter(verdictOn).length });
  byId("value-answers").hidden = !current || Boolean(current.other);
  byId("merge-answers").hidden = !current?.other;
  if (current) {
    showQuestion(session.run, current, verdictOn(current));
    if (pagesOf !== current.id) showPages(current);
  } else {
    show(byId("question"), whyNoItem(items));
    show(byId("details"));
    show(byId("pages"));
  }
  pagesOf = current?.id;
}

function allowVerdicts(allowed) {
  for (const button of document.querySelectorAll(".answers :is(.yes, .no)")) button.ariaDisabled = !allowed;
  unseen = allowed ? undefined : setTimeout(allowVerdicts, SEEN_MS, true);
}

function go(item) {
  current = item;
  closeForm();
  clearTimeout(unseen);
  allowVerdicts(false);
  render();
  if (hasDraft(item?.id)) openCorrection();
}

const tooSoon = () => void say("That came before the value could be read, so it does not count");

// Gives the promise of its saving, and a function that takes the verdict back.
function judge(answer, correction = "") {
  const item = current;
  if (!isOpen() || !item || Boolean(item.other) !== ["same", "different"].includes(answer)) return undefined;
  const verdict = { answer, correction: correction ? [correction] : [] };
  let entry;
  unsaved.set(item.id, verdict);
  go(nextOpen(item));
  const saved = save("verdicts", { item: item.id, answer, correction });
  saved.then((logged) => ({ entry } = logged), () => go(item)).finally(() => {
    if (unsaved.get(item.id) === verdict) unsaved.delete(item.id);
    render();
  });
  const takeBack = () => {
    go(item);
    inTurn(() => entry && undo(entry));
  };
  return { saved, takeBack };
}

function move(by) {
  const items = listed();
  const at = items.findIndex((item) => item.id === current?.id);
  go(at < 0 ? (by > 0 ? nextOpen() : items.at(-1)) : (items[at + by] ?? current));
}

const takesTyping = () => isOpen() && Boolean(current) && !current.other;

function openCorrection(typed) {
  if (!takesTyping()) return;
  const { id: key, record: { site }, field, value } = current;
  const text = selectedText() || verdictOn(current)?.correction.join(" | ") || value;
  correctionForm(byId("correction"), { key, site, field, value, text, typed }, (right) => judge("wrong", right).saved);
}

function offerFilters() {
  offer(byId("site-filter"), "All sites", session.run.sites.map((site) => site.name));
  offer(byId("field-filter"), "All fields", session.run.fields.map((field) => field.name));
}

let stamp;
const ifSeen = (answer) => () => (unseen ? tooSoon() : judge(answer)?.takeBack);

export const queue = {
  element: "queue",
  open(values, queueName) {
    [name, pagesOf, stamp] = [queueName, undefined, session.run.stamp];
    offerFilters();
    if (values.site) byId("site-filter").value = values.site;
    go(listed().find((item) => item.id === values.item) ?? nextOpen());
  },
  update() {
    const published = stamp !== session.run.stamp;
    stamp = session.run.stamp;
    if (published) offerFilters();
    // The item on the screen stays even if the new run dropped it: the next key press is meant for it.
    if (published && !current) go(nextOpen());
    else render();
  },
  // Show the item of a verdict that was undone.
  returnTo(id) {
    const item = isOpen() && session.run.items.find((each) => each.id === id);
    if (item && item.queue === name) go(item);
    else if (item) location.hash = `${item.queue}?item=${id}`;
  },
  isOpen,
  isSeen: () => !unseen,
  takesTyping,
  tooSoon,
  actions: {
    ...Object.fromEntries(["right", "wrong", "same", "different"].map((answer) => [answer, ifSeen(answer)])),
    correct: openCorrection,
    previous: () => move(-1),
    next: () => move(1),
  },
};

byId("filters").addEventListener("change", () => go(nextOpen()));
window.addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
