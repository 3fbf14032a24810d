// Building elements. Strings always become text nodes, so nothing from a page is ever parsed as HTML here.

export const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const show = (element, ...children) => element.replaceChildren(...present(children));

export const hint = (...children) => html("p", { class: "hint" }, children);

export const empty = (title, text) => html("div", { class: "empty" }, html("h3", {}, title), hint(text));

export function table(attributes, columns, rows) {
  const head = html("tr", {}, columns.map((name) => html(name ? "th" : "td", name ? { scope: "col" } : {}, name)));
  return html("table", attributes, columns.length > 0 && html("thead", {}, head), html("tbody", {}, rows));
}

export const row = (name, cells, attributes = {}) => html("tr", attributes, html("th", { scope: "row" }, name), cells);

export const count = (number) => Math.round(number).toLocaleString("en");

export function percent(share) {
  const nearEnd = (share > 0 && share < 0.1) || (share > 0.99 && share < 1);
  return `${(100 * share).toFixed(nearEnd ? 1 : 0)}%`;
}

export const interval = (rate) => `${percent(rate.lower)} to ${percent(rate.upper)}`;
