// The form for a right value. It shows the value as it will be stored, and asks before it takes one of the wrong type.

import { button, hint, html, show } from "./dom.js";
import { latestOnly, session } from "./session.js";

export function correctionForm(holder, { field, value, text, isTyped = false }, save) {
  const many = session.run.fields.find((each) => each.name === field)?.many;
  const input = html("input", { id: "right-value", autocomplete: "off", dir: "auto", "aria-describedby": "stored" });
  const submit = html("button", { class: "primary" }, "Save");
  const stored = html("div", { id: "stored", "aria-live": "polite" });
  const close = () => show(holder);
  const warn = (message) => show(stored, html("p", { class: "warning" }, message));
  let questioned; // the text that the user has been asked about
  let isSaving = false;

  const check = latestOnly(({ texts, stored: values, doubt }) => {
    const typed = input.value.trim();
    const wantsSaving = isSaving && input.isConnected;
    isSaving = false;
    if (texts.includes(value)) return wantsSaving ? warn("That is the value already. Change it, or cancel.") : show(stored);
    if (!texts.length && value === undefined) return show(stored);
    if (wantsSaving && (!doubt || questioned === typed)) return save(typed);
    if (wantsSaving) [questioned, submit.textContent] = [typed, "Save anyway"];
    if (doubt) return warn(`${doubt}${questioned === typed ? " Save it anyway?" : ""}`);
    return show(stored, hint(texts.length ? ["Stored as ", values.map((each) => html("code", {}, each))] : "The value is removed."));
  }, (error) => warn(error.message));
  const ask = (saving) => {
    isSaving = saving;
    check("correction", { field, text: input.value });
  };

  const form = html("form", { class: "correction" },
    html("label", { for: "right-value" }, "The right ", html("b", {}, field)),
    html("div", { class: "line" }, input, submit, button("Cancel", close, { class: "quiet" })),
    stored,
    many && hint("Separate several values with |."));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    ask(true);
  });
  form.addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && close());
  input.addEventListener("input", () => {
    [questioned, submit.textContent] = [undefined, "Save"];
    ask(false);
  });
  document.querySelector("form.correction")?.remove();
  show(holder, form);
  input.value = text;
  input.focus();
  if (!isTyped) input.select();
  ask(false);
}
