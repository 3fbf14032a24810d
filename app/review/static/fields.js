// The taught fields: each one's name, type, number of values, place and core mark.

import { button, byId, hint, html, keepingFocus, offer, show } from "./dom.js";
import { save } from "./session.js";

const parentOf = (name) => name.split(".").slice(0, -1).join(".");
const typedNames = new Map(); // by a field's key, a new name that is not saved yet

function fieldLine(field, taught, types, redraw) {
  const { key, name } = field;
  const edit = (change) => save("teaching/field", { field: key, ...change }).then(() => typedNames.delete(key), redraw);
  const control = (element, change) => {
    element.addEventListener("change", () => edit(change(element)));
    return element;
  };
  const tick = (label, part) => html("label", { class: "hint" },
    control(html("input", { type: "checkbox", "aria-label": `${name}: ${label}`, ...(field[part] ? { checked: "" } : {}) }), (box) => ({ [part]: box.checked })),
    ` ${label}`);
  const siblings = taught.filter((other) => parentOf(other.name) === parentOf(name));
  const move = (label, words, by) => {
    const other = siblings[siblings.indexOf(field) + by];
    const order = () => taught.map((each) => (each === field ? other : each === other ? field : each).key);
    return button(label, () => edit({ order: order() }), { class: "quiet", "aria-label": `Move ${name} ${words}`, ...(other ? {} : { disabled: "" }) });
  };
  const title = html("input", { id: `name-of-${key}`, value: typedNames.get(key) ?? name, "aria-label": `Name of ${name}`, autocomplete: "off" });
  title.addEventListener("input", () => typedNames.set(key, title.value));
  const type = html("select", { "aria-label": `Type of ${name}` });
  offer(type, "", types);
  type.value = field.type;
  return html("div", { class: "line taught-field" },
    control(title, () => ({ name: title.value.trim() })), control(type, () => ({ type: type.value })),
    tick("several", "many"), tick("core", "core"), move("↑", "up", -1), move("↓", "down", 1),
    button("×", () => edit({ removed: true }), { class: "quiet", "aria-label": `Delete the field ${name}`, title: "Delete the field" }),
    field.replaces && hint(`In place of the discovered “${field.replaces}”`));
}

let drawn;

export function showTaughtFields({ fields, types }, force = false) {
  const taught = fields.filter((field) => field.key);
  if (!force && drawn === JSON.stringify(taught)) return; // a name may be half typed
  drawn = JSON.stringify(taught);
  byId("taught-fields").hidden = !taught.length;
  const redraw = () => showTaughtFields({ fields, types }, true);
  keepingFocus(() => show(byId("field-lines"), taught.map((field) => fieldLine(field, taught, types, redraw))));
}
