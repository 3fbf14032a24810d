// The page that is being taught: clicks on it, highlights in it, and what the learned rules give on other pages.

import { button, byId, hint, html, link, percent, plural, show, table } from "./dom.js";
import { address, latestOnly } from "./session.js";

export const NUMBER = "data-untemplate-element";

const CONTENT = [":is(main, article) h1", "h1", "main, article", "#content, #main, .content, .main", "h2", "table", "p"];
const FURNITURE = "nav, aside, footer, header:not(main *, article *), #header, #nav, .nav, .menu, .logo";
const MARGIN_ABOVE = 40;

export function highlight(frame, name, ranges) {
  const view = frame?.contentWindow;
  view?.CSS.highlights?.set(name, new view.Highlight(...ranges));
}

// Calls `onPick(text, element, range)`. A selection comes without an element: it is the value as it stands.
export function watchClicks(frame, onPick) {
  const page = frame.contentDocument;
  page.addEventListener("click", (event) => {
    event.preventDefault();
    const selection = page.getSelection();
    const selected = selection.toString().replace(/\s+/g, " ").trim();
    if (selected) return onPick(selected, undefined, selection.getRangeAt(0).cloneRange());
    const element = event.target.closest(`[${NUMBER}]`);
    const node = page.caretPositionFromPoint?.(event.clientX, event.clientY)?.offsetNode;
    const run = node?.nodeType === Node.TEXT_NODE && node.parentElement === element ? node : element;
    if (!element) return undefined;
    const range = page.createRange();
    range.selectNodeContents(run);
    return onPick(run === element ? "" : run.data, element, range);
  });
}

// Without its style sheets, a page starts with screens of menus. Its content starts at its heading or main part.
export function showContent(frame) {
  const candidates = CONTENT.flatMap((css) => [...frame.contentDocument.querySelectorAll(css)]);
  const content = candidates.find((each) => each.checkVisibility() && each.textContent.trim() && !each.closest(FURNITURE));
  const top = content?.getBoundingClientRect().top ?? 0;
  if (top > frame.clientHeight / 2) frame.contentWindow.scrollTo(0, top - MARGIN_ABOVE);
}

function rangeOf(page, element, text) {
  const range = page.createRange();
  range.selectNodeContents(element);
  const walker = page.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const at = walker.currentNode.data.indexOf(text);
    if (at >= 0) {
      range.setStart(walker.currentNode, at);
      range.setEnd(walker.currentNode, at + text.length);
      break;
    }
  }
  return range;
}

function mark(frame, marks) {
  const page = frame.contentDocument;
  if (!page) return;
  const elements = new Map([...page.querySelectorAll(`[${NUMBER}]`)].map((each) => [Number(each.getAttribute(NUMBER)), each]));
  for (const [name, pointed] of Object.entries({ learned: false, pointed: true })) {
    const own = marks.filter((each) => each.pointed === pointed && elements.has(each.element));
    highlight(frame, name, own.map((each) => rangeOf(page, elements.get(each.element), each.text)));
  }
}

function pageRows({ page, sureness, count, records }, fields, open) {
  const head = [
    html("td", {}, button(page, () => open(page), { class: "cell", title: page }), count > 1 && hint(plural(count, "record"))),
    html("td", { class: "hint" }, percent(sureness)),
  ];
  if (!records.length) return html("tr", {}, head, html("td", { colspan: fields.length, class: "no" }, "no record"));
  const cell = (text) => (text ? html("td", { dir: "auto", title: text }, text) : html("td", { class: "no" }, "none"));
  return records.map((cells, n) => html("tr", {}, n ? html("td", { colspan: 2 }) : head, cells.map(cell)));
}

export function clearTrial() {
  byId("trial").ariaBusy = false;
  show(byId("trial"), hint("Point at a value, and what the learned rule gives on other pages appears here."));
}

let use;
const load = latestOnly((trial) => use(trial), (error) => {
  byId("trial").ariaBusy = false;
  show(byId("trial"), html("p", { class: "warning" }, error.message));
});

export function runTrial({ site, page }, frame, isSkipped, open) {
  byId("trial").ariaBusy = true;
  use = ({ fields, marks = [], notes, here, pages }) => {
    mark(frame, marks);
    clearTrial();
    if (!fields.length) return;
    const next = pages.find((each) => !isSkipped(each.page));
    const giving = pages.filter((each) => each.count).length;
    show(byId("trial"),
      html("div", { class: "line" },
        html("h2", {}, `The rules give ${plural(here ?? 0, "record")} here`,
          pages.length > 0 && `, and records on ${giving} of ${plural(pages.length, "other page")} tried`),
        next && button("Open the least sure page", () => open(next.page), { class: "primary", title: next.page }),
        link("#changes", "Preview and apply")),
      notes.map((note) => html("p", { class: "warning" }, note)),
      pages.length > 0 && table({ class: "data" }, ["page", "sure", ...fields], pages.map((each) => pageRows(each, fields, open))));
  };
  load(address("teaching/trial", { site, page }));
}
