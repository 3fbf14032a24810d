// One item: its question, its record, and the saved pages beside them.

import { byId, empty, hint, html, row, show, table } from "./dom.js";

const valuesOf = (record, field) => (Object.hasOwn(record.values, field) ? record.values[field] : []);
const comparable = (values) => values.join("").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

function recordTable(run, item) {
  const records = item.other ? [item.record, item.other] : [item.record];
  const cell = (values) => html("td", { dir: "auto" }, values.map((value) => html("div", {}, value)));
  const rows = run.fields.map(({ name }) => {
    const values = records.map((record) => valuesOf(record, name));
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
  show(byId("question"),
    item.other
      ? html("h2", {}, "Are these the same ", html("b", {}, run.runs[0].entity), "?")
      : [html("h2", {}, "Is this the ", html("b", {}, item.field), "?"), html("p", { id: "value", dir: "auto" }, item.value)],
    item.reason && html("p", { class: "warning" }, item.reason),
    verdict && html("p", { id: "verdict", class: verdict.answer }, `Marked ${verdict.answer}`, corrected));
  show(byId("details"),
    html("h3", {}, item.other ? "The two records" : "The record"),
    recordTable(run, item),
    rule && [html("h3", {}, "The rule"), hint(rule.description.split("`").map((part, n) => (n % 2 ? html("code", {}, part) : part)))]);
}

// Without its scripts and style sheets, a page may keep the value in a closed tab or menu.
function reveal(frame) {
  const mark = frame.contentDocument.querySelector("[data-untemplate=value]");
  for (let element = mark; element; element = element.parentElement) {
    const style = frame.contentWindow.getComputedStyle(element);
    if (style.display === "none") element.style.setProperty("display", "revert", "important");
    if (style.visibility !== "visible") element.style.setProperty("visibility", "visible", "important");
    if (style.opacity === "0") element.style.setProperty("opacity", "1", "important");
    if (element.tagName === "DETAILS") element.open = true;
  }
  const main = document.querySelector("main");
  const { scrollTop } = main;
  mark?.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  main.scrollTop = scrollTop; // in a narrow window that scrolled the question away too
}

function savedPage(run, item, record, onKey) {
  const caption = html("figcaption", {}, html("b", {}, record.site), html("span", { title: record.page }, record.page));
  if (run.sites.find((site) => site.name === record.site)?.kind === "table") {
    const where = `This is record ${(record.record + 1).toLocaleString("en")} of the table ${record.page}.`;
    return html("figure", {}, caption, empty("No page to show", where));
  }
  const src = `saved/${item.id}${record === item.other ? "?other=true" : ""}`;
  const frame = html("iframe", { src, sandbox: "allow-same-origin", title: `Saved page from ${record.site}` });
  frame.addEventListener("load", () => {
    if (!frame.contentDocument) return; // the server has stopped
    frame.contentDocument.addEventListener("keydown", onKey);
    reveal(frame);
  });
  return html("figure", {}, caption, frame);
}

export function showPages(run, item, onKey) {
  show(byId("pages"), [item.record, item.other].map((record) => record && savedPage(run, item, record, onKey)));
}

export function selectedText() {
  const documents = [...document.querySelectorAll("iframe")].map((frame) => frame.contentDocument);
  return [...documents, document].map((each) => each?.getSelection()?.toString().trim()).find(Boolean);
}
