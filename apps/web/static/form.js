// A form is drawn from its values and from nothing else, so what is on screen is what is sent.
import { refusal } from "./api.js";
import { h, html, live, nothing, render, when } from "./dom.js";

/** What this tab keeps through a reload. */
export const kept = {
  get: (key) => JSON.parse(sessionStorage.getItem(key)),
  set: (key, value) => sessionStorage.setItem(key, JSON.stringify(value)),
  drop: (key) => sessionStorage.removeItem(key),
};

let forms = 0;

export class Form {
  mistakes = {}; // by the path of a value, such as "guests.1.name"
  #id = `form-${++forms}`;
  #key;
  #view;
  #changed;

  /** With a `key`, the values are kept until they are sent. `send` gets the name of the button that was pressed. */
  constructor(kind, { key, values = {}, view, send, changed }) {
    [this.#key, this.#view, this.#changed] = [key, view, changed];
    this.values = (key && kept.get(key)) ?? values;
    this.element = h(`form.${kind}`, { noValidate: true, autocomplete: "off" });
    this.element.onsubmit = (event) => {
      event.preventDefault();
      this.#submit(() => send(this.values, (event.submitter ?? this.element.querySelector(".primary"))?.name, this));
    };
    // Sending may cost money, so Enter in a field does only what that field's own `enter` says.
    this.element.onkeydown = (event) => {
      const sends = event.ctrlKey || event.metaKey;
      if (event.key !== "Enter" || event.isComposing || !(sends || event.target.matches("input, select"))) return;
      event.preventDefault();
      if (sends) this.element.requestSubmit();
    };
  }

  /** It stays busy once it is sent, as the page then moves on. */
  async #submit(send) {
    if (this.element.ariaBusy) return;
    this.element.ariaBusy = true;
    this.complain({});
    try {
      await send();
      if (this.#key) this.#key = kept.drop(this.#key);
    } catch (error) {
      this.element.ariaBusy = null;
      this.complain(error.mistakes ?? { "": error.message });
      for (const message of this.element.querySelectorAll("details .error:not([hidden])"))
        message.closest("details").open = true;
      this.element.querySelector("[aria-invalid]")?.focus();
    }
  }

  draw() {
    this.placed = new Set();
    render(this.#view(this, this.values), this.element);
    const others = Object.keys(this.mistakes).filter((path) => !this.placed.has(path));
    const general = this.element.querySelector(".error.general");
    const message = others.map((path) => this.mistakes[path]).join(" ");
    if (general && general.textContent !== message) general.textContent = message;
    return this.element;
  }

  complain(mistakes) {
    this.mistakes = mistakes;
    this.draw();
  }

  /** After any change to the values. */
  update() {
    try {
      if (this.#key) kept.set(this.#key, this.values);
    } catch {
      this.mistakes[""] = "The browser has no room to keep this form, so a reload would lose it.";
    }
    this.#changed?.(this);
    this.draw();
  }

  get = (path) => path.split(".").reduce((value, step) => value?.[step], this.values);

  set(path, value) {
    const [, parent, last] = path.match(/^(?:(.*)\.)?(.+)$/);
    (parent ? this.get(parent) : this.values)[last] = value;
    for (const place of this.#faults(path)) delete this.mistakes[place];
    this.update();
  }

  /** A handler that changes the values, and then moves the focus to what `selector` finds. */
  act = (change, selector) => (event) => {
    if (event.detail > 1) return; // the second click of a double one would land on the next item
    change();
    this.update();
    if (selector) this.focus(selector);
  };

  focus = (selector) => this.element.querySelector(selector)?.focus();

  require(path, message) {
    if (!this.get(path)?.trim()) throw refusal({ [path]: message });
    return this.get(path);
  }

  #faults = (path) => Object.keys(this.mistakes).filter((place) => `${place}.`.startsWith(`${path}.`));

  /** The mistake in a value. For a `group`, not those in its parts. */
  error(path, { group } = {}) {
    const places = this.#faults(path).filter((place) => !group || place === path);
    for (const place of places) this.placed.add(place);
    const message = [...new Set(places.map((place) => this.mistakes[place]))].join(" ");
    return html`<p class="error" id="${this.#id}-${path}-error" role="alert" ?hidden=${!message}>${message}</p>`;
  }

  general = () => html`<p class="error general" role="alert"></p>`;

  #field(path, label, { hint, kind = "" }, control) {
    const id = `${this.#id}-${path}`;
    const described = `${id}-error${hint ? ` ${id}-hint` : ""}`;
    return html`<div class="field ${kind}" data-field=${path}>
      <label class="caption" for=${id}>${label}</label>
      ${control(id, described, this.#faults(path).length ? "true" : nothing)}
      ${when(hint, () => html`<p class="hint" id="${id}-hint">${hint}</p>`)} ${this.error(path)}
    </div>`;
  }

  text(path, label, { placeholder = "", type = "text", inputMode = "text", enter, ...more } = {}) {
    const keydown = (event) => void (event.key === "Enter" && !event.isComposing && enter?.(event));
    return this.#field(
      path,
      label,
      more,
      (id, described, invalid) => html`<input
      id=${id} type=${type} inputmode=${inputMode} autocomplete="off" dir="auto" placeholder=${placeholder}
      aria-describedby=${described} aria-invalid=${invalid} .value=${live(`${this.get(path) ?? ""}`)}
      @input=${({ target }) => this.set(path, target.value)} @keydown=${keydown}>`,
    );
  }

  number = (path, label, placeholder) => this.text(path, label, { placeholder, inputMode: "decimal" });

  area(path, label, { placeholder = "", rows = 3, ...more } = {}) {
    return this.#field(
      path,
      label,
      more,
      (id, described, invalid) => html`<textarea
      id=${id} rows=${rows} dir="auto" placeholder=${placeholder}
      aria-describedby=${described} aria-invalid=${invalid} .value=${live(this.get(path) ?? "")}
      @input=${({ target }) => this.set(path, target.value)}></textarea>`,
    );
  }

  toggle(path, label, usual) {
    return this.#field(
      path,
      label,
      { kind: "switch" },
      (id, described) => html`<input
      id=${id} type="checkbox" aria-describedby=${described} .checked=${live(this.get(path) ?? usual)}
      @change=${({ target }) => this.set(path, target.checked)}>`,
    );
  }

  /** `choices` are pairs of a value and its words. */
  select(path, label, choices, more = {}) {
    const now = this.get(path) ?? choices[0][0];
    return this.#field(
      path,
      label,
      more,
      (id, described, invalid) => html`<select
      id=${id} aria-describedby=${described} aria-invalid=${invalid}
      @change=${({ target }) => this.set(path, target.value)}>
      ${choices.map(([value, words]) => html`<option value=${value} .selected=${live(value === now)}>${words}</option>`)}
    </select>`,
    );
  }

  radios(path, label, choices, kind) {
    return html`<div class=${kind} role="radiogroup" aria-label=${label}>
      ${choices.map(
        ([value, words]) => html`<label><input type="radio" name=${path}
        .checked=${live(this.get(path) === value)} @change=${() => this.set(path, value)}>${words}</label>`,
      )}
    </div>`;
  }
}

export const lines = (text) => (text ?? "").split("\n").filter((line) => line.trim());
