// The ways on from a run that stands still: a resume, a higher cap, a follow-up.
import { html, icon, when } from "./dom.js";
import { Files } from "./files.js";
import { Form } from "./form.js";
import { changeModel, modelNote } from "./model.js";
import { CAPS } from "./settings.js";

/** A run goes on with the app's model, which may not be the one that it had. */
export const nextModel = (run, page) =>
  run.next ? modelNote(run.next, page.refresh) : changeModel("link", page.refresh);

/** The caps that were offered, and any other that the server has since found too low. */
export function capFields(form) {
  for (const name in CAPS) if (name in form.mistakes) form.values.caps[name] ??= "";
  const fields = Object.keys(form.values.caps).map((name) => {
    if (name in form.mistakes) form.mistakes[`caps.${name}`] = form.mistakes[name];
    delete form.mistakes[name];
    return form.number(`caps.${name}`, `${CAPS[name]}, for the whole run`, "");
  });
  return when(fields.length, () => html`<div class="row">${fields}</div>`);
}

/** Why a run is not all that was asked for, and the one action that helps. It stands above the answer. */
export function setback(run, page) {
  const { binding, was, raised, locked } = run.offer;
  const isCut = run.state.name === "cut";
  const title = { cut: "The run was cut short", failed: "The run failed", interrupted: "The run was stopped" }[
    run.state.name
  ];
  if (!title) return null;
  const canGoOn = isCut ? binding && !locked : !locked;
  const way = isCut
    ? `${run.verdict} ${binding ? `Its cap of ${was} held it back.` : run.kind === "extract" ? "" : "A follow-up can set it on another course."}`
    : `All that was done is saved. ${run.error ? "Once the cause is mended, the" : "The"} run goes on from where it stopped.`;
  return new Form(`card.prompt.setback.${run.state.name}`, {
    key: `caps ${run.id} ${run.version}`,
    values: { caps: binding ? { ...raised } : {} },
    view: (form) => html`<h2>${title}</h2>
      ${when(run.error, () => html`<p class="cause">${run.error}</p>`)}
      <p>${way} ${!isCut && run.answer ? "The answer below is from before." : ""} ${locked || ""}</p>
      ${when(
        canGoOn,
        () => html`${capFields(form)} ${nextModel(run, page)} ${form.general()}
        <div class="actions"><button class="primary">${isCut ? "Go on" : "Resume"}</button></div>`,
      )}`,
    send: ({ caps }) => page.resume({ caps }),
  }).draw();
}

/** A panel that has had all its turns is finished, but may be given more. */
export function moreTurns(run, page) {
  if (run.state.name !== "finished" || !run.offer.binding || run.offer.locked) return null;
  return new Form("raise", {
    values: { caps: { ...run.offer.raised } },
    view: (form) => html`<details>
      <summary>The guests have had all their turns. Give them more?</summary>
      ${capFields(form)} ${form.general()}
      <button class="plain">Go on</button>
    </details>`,
    send: ({ caps }) => page.resume({ caps }),
  }).draw();
}

export function followUp(run, page) {
  const label = run.kind === "extract" ? "Ask a question of the table" : "Ask a follow-up";
  const form = new Form("composer.follow-up", {
    key: `follow-up ${run.id}`,
    view: (
      form,
    ) => html`${form.area("say", label, { rows: 2, placeholder: run.kind === "extract" ? "What do they add up to?" : "And what would it cost?" })} ${files.view()}
      ${capFields(form)} ${nextModel(run, page)} ${form.general()}
      <div class="actions">${files.buttons()}<button class="primary">Ask${icon("go")}</button></div>`,
    async send({ caps, say }) {
      if (run.kind !== "extract" || !files.all.length) form.require("say", "Write your follow-up first.");
      await page.resume({ say, caps, ...(await files.read()) });
    },
  });
  if (form.values.version !== run.version)
    Object.assign(form.values, { version: run.version, caps: { ...run.offer.nearly_spent } });
  const files = new Files(form);
  return form.draw();
}
