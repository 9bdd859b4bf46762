// Fields, and a form that is sent once and shows a refusal at its field.
import { h } from "./dom.js";

let fields = 0;

export function field(name, label, control, hint) {
  const id = `field-${++fields}`;
  const isGroup = !control.matches("input, textarea, select");
  Object.assign(control, { id }, isGroup && { role: "group" });
  control.setAttribute("aria-describedby", hint ? `${id}-error ${id}-hint` : `${id}-error`);
  if (isGroup) control.setAttribute("aria-label", label);
  const caption = isGroup ? h("span.caption", {}, label) : h("label.caption", { htmlFor: id }, label);
  return h(
    control.type === "checkbox" ? "div.field.switch" : "div.field",
    { "data-field": name },
    control.type === "checkbox" ? [control, caption] : [caption, control],
    hint && h("p.hint", { id: `${id}-hint` }, hint),
    h("p.error", { id: `${id}-error`, "aria-live": "polite" }),
  );
}

/** Shows an error, or with none clears it. Returns the control at fault. */
export function complain(form, error) {
  for (const old of form.querySelectorAll(".error")) old.textContent = "";
  for (const old of form.querySelectorAll("[aria-invalid]")) old.removeAttribute("aria-invalid");
  if (!error) return null;
  const place = [...form.querySelectorAll(".field")].find((each) => each.dataset.field === error.field);
  (place?.querySelector(".error") ?? form.querySelector(".error.general")).textContent = error.message;
  const folded = place?.closest("details");
  if (folded) folded.open = true;
  const control = place?.querySelector("input:not([hidden]), textarea, select");
  control?.setAttribute("aria-invalid", true);
  return control;
}

export const generalError = () => h("p.error.general", { role: "alert" });

/** `send` gets the button that was pressed. The form stays busy once it is sent, as the page then moves on. */
export function form(kind, send, ...children) {
  const element = h(`form.${kind}`, { noValidate: true }, children);
  if (!element.querySelector(".error.general")) element.append(generalError());
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = true;
    complain(element);
    try {
      await send(event.submitter);
    } catch (error) {
      element.ariaBusy = null;
      complain(element, error)?.focus();
    }
  };
  element.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing) element.requestSubmit();
  };
  return element;
}

export function required(name, control, message) {
  if (control.value.trim()) return control.value;
  throw Object.assign(new Error(message), { field: name });
}

/** What this tab keeps through a reload. */
export const kept = {
  get: (key) => JSON.parse(sessionStorage.getItem(key)),
  set: (key, value) => sessionStorage.setItem(key, JSON.stringify(value)),
};

export function keptText(key, properties) {
  const area = h("textarea", { rows: 3, dir: "auto", value: kept.get(key), ...properties });
  area.oninput = () => kept.set(key, area.value);
  return area;
}
