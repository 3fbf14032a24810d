// One item: its question, its record, and the saved pages beside them.

import { byId, hint, html, percent, row, show, table } from "./dom.js";
import { savedPage } from "./frames.js";

const own = (object, key) => (Object.hasOwn(object, key) ? object[key] : undefined);
const comparable = (values) => values.join("").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const parentOf = (field) => field.split(".")[0];

const textsOf = (record, field, child) =>
  ((child ?? null) === null ? own(record.values, field) : own(record.children, field)?.[child]) ?? [];

const BASES = {
  seeds: "Learned from known records",
  pinned: "Pinned in the project file",
  taught: "Taught by the teacher, a language model",
  meaning: "Matched to the field by meaning",
  discovered: "Discovered on the pages",
};

const basisOf = ({ basis, confidence }) => html("p", { id: "basis", class: "hint" },
  `${BASES[basis] ?? basis} (basis: ${basis})`, basis !== "pinned" && confidence !== null && `, with a confidence of ${percent(confidence)}`, ".");

function recordTable(run, item) {
  const records = item.other ? [item.record, item.other] : [item.record];
  const cell = (values) => html("td", { dir: "auto" }, values.map((value) => html("div", {}, value)));
  const rows = run.fields.map(({ name }) => {
    // Of the children, only the one in question is shown.
    const isSibling = item.child !== null && parentOf(name) === parentOf(item.field);
    const values = records.map((record) => textsOf(record, name, isSibling ? item.child : null));
    const filled = values.filter((each) => each.length);
    const differs = filled.length === 2 && comparable(filled[0]) !== comparable(filled[1]);
    const kind = name === item.field ? "asked" : differs ? "differs" : "";
    return filled.length > 0 && row(differs ? `${name} ≠` : name, values.map(cell), { class: kind });
  });
  return table({ class: "record" }, item.other ? ["", ...records.map((record) => record.site)] : [], rows);
}

export function showQuestion(run, item, verdict) {
  const rule = run.rules.find((each) => each.rule_id === item.rule_id);
  const corrected = verdict?.correction.length > 0 && `: it is ${verdict.correction.join(" | ")}`;
  const sentence = own(item.record.sentences, item.value);
  const asked = [html("b", {}, item.field), item.child !== null && ` of no. ${item.child + 1}`];
  show(byId("question"),
    item.other
      ? html("h2", {}, "Are these the same ", html("b", {}, run.runs[0].entity), "?")
      : [html("h2", {}, "Is this the ", asked, "?"), html("p", { id: "value", dir: "auto" }, item.value)],
    item.reason && html("p", { class: "warning" }, item.reason),
    verdict && html("p", { id: "verdict", class: verdict.answer }, `Marked ${verdict.answer}`, corrected));
  show(byId("details"),
    sentence && [html("h3", {}, "The sentence"), html("p", { dir: "auto" }, sentence)],
    html("h3", {}, item.other ? "The two records" : "The record"),
    recordTable(run, item),
    rule && [html("h3", {}, "The rule"), hint(rule.description.split("`").map((part, n) => (n % 2 ? html("code", {}, part) : part))), basisOf(rule)]);
}

export function showPages(item) {
  show(byId("pages"), savedPage(item.record, `saved/${item.id}`), item.other && savedPage(item.other, `saved/${item.id}?other=true`));
}
