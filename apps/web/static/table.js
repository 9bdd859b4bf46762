// An extraction's events, as its table, with the steps from the proposed columns to the last row.
import { exported } from "./answer.js";
import { api } from "./api.js";
import { showCell } from "./cell.js";
import { columnEditor, columnInput, columnValues, TRIAL } from "./columns.js";
import { count, fill, h, html, icon, nothing, render, when } from "./dom.js";
import { Form } from "./form.js";
import { capFields, followUp, nextModel } from "./onward.js";

const SHOWN = {
  all: ["All rows", () => true],
  doubtful: ["With a doubtful cell", (cell) => cell.status === "doubtful"],
  failed: ["With a failed cell", (cell) => cell.status === "failed"],
  corrected: ["With a cell of yours", (cell) => cell.corrected],
};

export function tableView(page) {
  const [steps, tools, holder, asking] = [h("div"), h("div.table-tools"), h("div.grid"), h("div")];
  const legend = h(
    "p.hint",
    {},
    "Select a cell to see its source. ? is doubtful, – is not in the document, and ✎ is corrected.",
  );
  const table = h("section.table", { "aria-label": "Table", hidden: true }, tools, holder, legend);
  let rows = new Map(); // by document
  let seen = new Map(); // since the columns last came, as they do at the start of a replay
  let [columns, shown, isStale] = [[], "all", false];
  let run, grid, loading;

  const open = (row, name) =>
    showCell(
      run,
      page,
      row,
      columns.find((column) => column.name === name),
    );

  const on = {
    columns(event) {
      if (JSON.stringify(event.columns) !== JSON.stringify(columns)) {
        grid?.columns(event.columns);
        if (run?.kind !== "extract") rows = new Map(); // it has ordered another table
      }
      [columns, seen] = [event.columns, new Map()];
    },
    rows({ document, rows: given }) {
      const old = rows.get(document);
      const now = JSON.stringify(old) === JSON.stringify(given) ? old : given; // the grid redraws a row that is another object
      rows.set(document, now);
      seen.set(document, now);
      isStale = true;
    },
  };

  function draw() {
    if (!isStale) return;
    const all = [...rows.values()].flat();
    table.hidden = !all.length;
    if (!all.length) return;
    if (!grid) {
      loading ??= import("./grid.js").then(({ tableGrid }) => {
        grid = tableGrid(holder, open);
        grid.columns(columns);
        draw();
      });
      return;
    }
    isStale = false;
    const choose = ({ target }) => {
      [shown, isStale] = [target.value, true];
      draw();
    };
    holder.style.setProperty("--rows", all.length);
    grid.rows(all.filter((row) => Object.values(row.cells).some(SHOWN[shown][1])));
    render(
      html`<h2 class="label">${count(all.length, "row")}</h2>
        <input type="search" aria-label="Search the table" placeholder="Search the table" autocomplete="off"
          @input=${({ target }) => grid.search(target.value)}>
        <select aria-label="Rows to show" autocomplete="off" @change=${choose}>
          ${Object.entries(SHOWN).map(([name, [words]]) => html`<option value=${name}>${words}</option>`)}
        </select>
        ${when(run?.status !== "running", () => html`<a class="button plain" href=${`${exported(run, "xlsx")}&table`} download>${icon("download")}Download Excel</a>`)}`,
      tools,
    );
  }

  function show(now) {
    run = now;
    steps.inert = asking.inert = run.status === "running"; // they stay, so that the table does not jump
    if (run.status !== "running") {
      const goesOn = run.kind === "extract" && run.status === "finished";
      rows = new Map(seen);
      fill(steps, goesOn && nextStep(run, page, columns));
      fill(asking, goesOn && rows.size > 0 && followUp(run, page));
    }
    isStale = true;
    draw();
  }

  return { on, draw, show, element: h("div.extraction", {}, steps, table, asking) };
}

/** The columns, and what reading on with them would cost. */
function nextStep(run, page, columns) {
  const { documents, read, failed, rest } = run.reading;
  const first = JSON.stringify(columnValues(columns));
  const isEdited = () => JSON.stringify(form.values.columns) !== first;
  const unread = documents - read;
  const trial = Math.min(TRIAL, documents);
  let timer, priced;

  const edits = ({ columns: edited }) => ({
    columns: columnInput(edited),
    drop_columns: columns
      .map(({ name }) => name)
      .filter((name) => !edited.some((column) => column.name.trim() === name)),
  });

  async function price() {
    const asked = JSON.stringify(form.values.columns);
    if (!isEdited()) return;
    const reply = await api("POST", `runs/${run.id}/columns`, edits(form.values)).catch(() => ({}));
    priced = { asked, forecast: reply.forecast };
    form.draw();
  }

  /** By name, the first being the one that helps most. */
  function actions() {
    if (!read)
      return {
        trial: `Try on ${count(trial, "document")}`,
        ...(documents > trial && { all: `Read all ${documents.toLocaleString("en")}` }),
      };
    if (isEdited()) return { apply: `Apply to ${count(read, "document")}` };
    return {
      ...(unread > 0 && { all: `Read the other ${unread.toLocaleString("en")}` }),
      ...(failed > 0 && { retry: "Retry what failed" }),
    };
  }

  function view(form, values) {
    const buttons = Object.entries(run.state.name === "cut" && !isEdited() && run.offer.binding ? {} : actions());
    const cost = isEdited() ? priced?.asked === JSON.stringify(values.columns) && priced.forecast : rest;
    const title = !read
      ? "Check the columns"
      : `${(read - failed).toLocaleString("en")} of ${count(documents, "document")} read`;
    return html`<h2>${title}${when(failed, () => `, and ${failed.toLocaleString("en")} failed`)}</h2>
      <details .open=${values.open} @toggle=${({ target }) => values.open === target.open || form.set("open", target.open)}>
        <summary>Edit or add columns</summary>
        ${columnEditor(form)}
      </details>
      ${
        buttons.length
          ? html`${when(cost, () => html`<p class="forecast">${cost}</p>`)} ${capFields(form)} ${nextModel(run, page)} ${form.general()}
            <div class="actions">
              ${buttons.map(([name, words], at) => html`<button name=${name} class=${at ? "plain" : "primary"}>${words}</button>`)}
            </div>`
          : nothing
      }`;
  }

  const form = new Form("card.prompt.steps", {
    key: `columns ${run.id} ${first}`,
    values: { columns: JSON.parse(first), caps: {}, open: !read },
    view,
    changed() {
      clearTimeout(timer);
      timer = setTimeout(price, 300);
    },
    send(values, pressed) {
      const step = { trial: { limit: trial }, all: { limit: "all" }, retry: { retry: true } }[pressed];
      return page.resume({ caps: values.caps, changes: { ...step, ...(isEdited() && edits(values)) } });
    },
  });
  price();
  return form.draw();
}
