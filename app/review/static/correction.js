// The form for a right value. It shows the value as it will be stored, and asks before it takes one of the wrong type.
// Each form has a `key`, and what is typed under a key is kept until it is saved or cancelled.

import { button, hint, html, show } from "./dom.js";
import { latestOnly, session } from "./session.js";

const drafts = new Map();
let open; // the one form on the screen: its key, its element, and the `save` that it calls

export const hasDraft = (key) => drafts.has(key);
export const openKey = () => open?.key;
export const openInput = () => (open?.form.checkVisibility() ? open.form.querySelector("input") : undefined);

export function typeInForm(text) {
  const input = openInput();
  input.focus();
  input.setRangeText(text, input.selectionStart, input.selectionEnd, "end");
  input.dispatchEvent(new Event("input"));
}

export function closeForm() {
  open?.form.remove();
  open = undefined;
}

// For a view that is drawn again: puts the open form, as it is, into its new holder.
export function moveForm(holder, save) {
  open.save = save;
  show(holder, open.form);
}

// `save(text)` returns a promise, and the draft goes only if that is fulfilled. With `typed`, the text is the user's.
export function correctionForm(holder, { key, site, field, value, text, typed, isName = false }, save) {
  const many = session.run.fields.find((each) => each.name === field)?.many;
  const input = html("input", { id: "right-value", autocomplete: "off", dir: "auto", "aria-describedby": "stored" });
  const submit = html("button", { class: "primary" }, "Save");
  const stored = html("div", { id: "stored", "aria-live": "polite" });
  const warn = (message) => show(stored, html("p", { class: "warning" }, message));
  const close = () => {
    drafts.delete(key);
    if (open === own) closeForm();
  };
  let questioned; // the text that the user has been asked about
  let isSaving = false;

  const store = (right) => {
    drafts.set(key, right);
    submit.disabled = true;
    return own.save(right).then(close, (error) => warn(error.message)).finally(() => (submit.disabled = false));
  };
  const check = latestOnly(({ texts, stored: values, doubt: ofType }) => {
    const right = input.value.trim();
    const wantsSaving = isSaving && input.isConnected;
    const doubt = ofType ?? (isName && !texts.length && `This removes the ${field}, which the record is known by.`);
    isSaving = false;
    if (texts.length === 1 && texts[0] === value) return wantsSaving ? warn("That is the value already. Change it, or cancel.") : show(stored);
    if (!texts.length && value === undefined) return show(stored);
    if (wantsSaving && (!doubt || questioned === right)) return store(right);
    if (wantsSaving) [questioned, submit.textContent] = [right, "Save anyway"];
    if (doubt) return warn(`${doubt}${questioned === right ? " Save it anyway?" : ""}`);
    return show(stored, hint(texts.length ? ["Stored as ", values.map((each) => html("code", {}, each))] : "The value is removed."));
  }, (error) => warn(`${isSaving ? "Not saved. " : ""}${error.message}`));
  const ask = (saving) => {
    isSaving = saving;
    check("correction", { site, field, text: input.value });
  };

  const form = html("form", { class: "correction" },
    html("label", { for: "right-value" }, "The right ", html("b", {}, field)),
    html("div", { class: "line" }, input, submit, button("Cancel", close, { class: "quiet" })),
    stored,
    many && hint("Separate several values with |."));
  const own = { key, form, save };
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    ask(true);
  });
  form.addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && close());
  input.addEventListener("input", () => {
    [questioned, submit.textContent] = [undefined, "Save"];
    drafts.set(key, input.value);
    ask(false);
  });
  closeForm();
  open = own;
  show(holder, form);
  if (typed) drafts.set(key, typed);
  input.value = drafts.get(key) ?? text;
  input.focus();
  if (!drafts.has(key)) input.select();
  ask(false);
}
