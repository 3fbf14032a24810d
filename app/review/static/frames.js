// Saved pages in their sandboxed frames.

import { empty, html } from "./dom.js";
import { onKey } from "./keys.js";
import { session } from "./session.js";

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

export const hasPages = (site) => session.run.sites.find((each) => each.name === site)?.kind !== "table";

export function savedPage(record, src, onLoad = reveal) {
  const caption = html("figcaption", {}, html("b", {}, record.site), html("span", { title: record.page }, record.page));
  if (!hasPages(record.site)) {
    const where = `This is record ${(record.record + 1).toLocaleString("en")} of the table ${record.page}.`;
    return html("figure", {}, caption, empty("No page to show", where));
  }
  const frame = html("iframe", { src, sandbox: "allow-same-origin", title: `Saved page from ${record.site}` });
  const figure = html("figure", { "aria-busy": true }, caption, frame);
  frame.addEventListener("load", () => {
    figure.ariaBusy = false;
    if (!frame.contentDocument) return; // the server has stopped
    frame.contentDocument.addEventListener("keydown", onKey);
    onLoad(frame);
  });
  return figure;
}

export function selectedText() {
  const documents = [...document.querySelectorAll("main > :not([hidden]) iframe")].map((frame) => frame.contentDocument);
  return [...documents, document].map((each) => each?.getSelection()?.toString().trim()).find(Boolean);
}
