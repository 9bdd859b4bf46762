// Which model is about to be used, where the text goes, and choosing another.
import { api } from "./api.js";
import { button, dialog, h, html, icon, when } from "./dom.js";
import { Form } from "./form.js";

const EMBEDDED = "This is the embedded model, so expect simple answers and check its facts.";

export const roles = (models) => Object.entries(models).map(([role, model]) => `${role}: ${model}`);

export function modelNote({ model, models, embedded, privacy, receivers }, chosen) {
  const others = roles(models).join(", ");
  const words = [privacy, ...receivers, embedded && EMBEDDED].filter(Boolean).join(" ");
  return html`<p class="model">
    ${icon(receivers.length ? "away" : "lock")}
    <span><b>${model || "No model is chosen"}</b>${others && ` (${others})`}. ${words} ${changeModel("link", chosen)}</span>
  </p>`;
}

export const changeModel = (kind, chosen) => button(kind, () => chooseModel(chosen), "Change the model or key");

/** The form has no `key`, so the browser keeps nothing of it. */
async function chooseModel(chosen) {
  const reply = await api("GET", "model").catch((error) => error);
  if (reply instanceof Error) return dialog("question", "Model", h("p", {}, reply.message));
  const { providers, ...now } = reply;
  const enter = () => form.element.requestSubmit();
  let shown = now.provider;
  const form = new Form("stack", {
    values: { ...now },
    changed({ values }) {
      if (values.provider === shown) return;
      shown = values.provider; // a key is for one server
      Object.assign(values, { key: "", model: shown === now.provider ? now.model : providers[shown].example });
      form.mistakes = {};
    },
    view(form, { provider, address }) {
      const { name, has_key } = providers[provider];
      const isServer = provider === "server";
      const isHeld = has_key && (!isServer || address === now.address);
      const hint = `It stays in this app's memory until the app stops, and goes only to ${isServer ? "that address" : name}.`;
      const placeholder = isHeld ? "Keep the one that the app has" : isServer ? "If the server needs one" : "";
      return html`
        ${form.select(
          "provider",
          "Provider",
          Object.entries(providers).map(([value, each]) => [value, each.name]),
        )}
        ${when(isServer, () => form.text("address", "Address", { placeholder: "http://127.0.0.1:8000/v1", inputMode: "url", enter }))}
        ${
          provider === "local"
            ? html`<p class="soft">It is free, and no text leaves this machine. The first run downloads it. Expect simple answers.</p>`
            : form.text("model", "Model", { enter })
        }
        ${when(!["local", "ollama"].includes(provider), () => form.text("key", "Key", { type: "password", placeholder, hint, enter }))}
        ${form.general()}
        <div class="actions">
          ${when(provider !== "local", () => html`<p class="hint">The test is one call of a few words.</p>`)}
          <button class="primary">${provider === "local" ? "Use it" : "Test and use"}</button>
        </div>`;
    },
    async send(values) {
      await api("PUT", "model", values);
      asking.close();
      chosen();
    },
  });
  const asking = dialog("question", "Model", form.draw());
  form.focus("select");
}
