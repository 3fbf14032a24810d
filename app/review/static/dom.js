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

// Drawing a view again takes the focus from an input, even from one that is put back.
export function keepingFocus(draw) {
  const active = document.activeElement;
  draw();
  if (active.matches("input") && active !== document.activeElement) (active.isConnected ? active : byId(active.id))?.focus();
}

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

export const plural = (number, one, several = `${one}s`) => `${count(number)} ${number === 1 ? one : several}`;

export const link = (href, ...children) => html("a", { href }, children);

// The second click of a double click is ignored: by then the button may stand for something else.
export function button(label, act, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", (event) => event.detail < 2 && act());
  return element;
}

// Fill a select, whose first option stands for none of the names, and keep its choice if that is still there.
export function offer(select, none, names) {
  const chosen = select.value;
  show(select, none && html("option", { value: "" }, none), names.map((name) => html("option", { value: name }, name)));
  if (names.includes(chosen)) select.value = chosen;
}

export function pager(start, size, total, turn) {
  const step = (label, to) => button(label, () => turn(to), { class: "quiet", ...(to < 0 || to >= total ? { disabled: "" } : {}) });
  const range = `${count(start + 1)} to ${count(Math.min(start + size, total))} of ${count(total)}`;
  return total > size && html("div", { class: "pager" }, step("← Previous", start - size), hint(range), step("Next →", start + size));
}

// The first few of some elements, made on demand, and a button for the rest. `wrap` puts them in their list or table.
export function firstOf(items, most, make, wrap) {
  const holder = html("div", { class: "first" });
  const fill = (shown) => show(holder, wrap(items.slice(0, shown).map(make)),
    shown < items.length && button(`Show all ${count(items.length)}`, () => fill(items.length), { class: "quiet more" }));
  fill(most);
  return holder;
}
