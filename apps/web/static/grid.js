// An extracted table in AG Grid, which draws only the rows in sight. Values and names reach it as text.
import { HOME } from "./api.js";
import { h } from "./dom.js";
import * as grid from "./vendor/ag-grid-community.js";

const { createGrid, themeQuartz, ...modules } = grid;
const theme = themeQuartz.withParams({
  accentColor: "var(--accent)",
  backgroundColor: "var(--card)",
  borderColor: "var(--rule)",
  browserColorScheme: "inherit",
  foregroundColor: "var(--ink)",
  fontFamily: "inherit",
  headerBackgroundColor: "var(--sunk)",
  headerFontWeight: 600,
  rowHeight: 36,
  wrapperBorderRadius: 12,
});
const NUMBER = new Intl.NumberFormat("en", { maximumFractionDigits: 20, useGrouping: "min2" }); // so that a year has no comma
const COLLATOR = new Intl.Collator(undefined, { numeric: true });

const valueText = (value) => (typeof value === "boolean" ? (value ? "Yes" : "No") : `${value ?? ""}`);

function cellText(cell) {
  if (!cell) return "";
  const text = typeof cell.value === "number" ? NUMBER.format(cell.value) : valueText(cell.value);
  if (cell.corrected) return `✎ ${text}`;
  return { found: text, absent: "–", doubtful: `? ${text}`, failed: "failed" }[cell.status];
}

const textColumn = {
  filter: "agTextColumnFilter",
  comparator: (one, other) => COLLATOR.compare(one ?? "", other ?? ""),
};

const definition = ({ name, type }) => ({
  colId: `cell ${name}`,
  headerName: name,
  ...(type === "number" ? { type: "numericColumn", filter: "agNumberColumnFilter" } : textColumn),
  valueGetter({ data }) {
    const value = data.cells[name]?.value ?? null;
    return typeof value === "boolean" ? valueText(value) : value;
  },
  valueFormatter: ({ data }) => cellText(data?.cells[name]),
  cellClassRules: {
    ...Object.fromEntries(
      ["absent", "doubtful", "failed"].map((status) => [status, ({ data }) => data.cells[name]?.status === status]),
    ),
    corrected: ({ data }) => Boolean(data.cells[name]?.corrected),
  },
});

/** `open` gets a row and the name of its column, which the document's own has not. */
export function tableGrid(holder, open) {
  // Out of reach of the page's own rules, which would be matched again for each row that scrolls in.
  const element = h("div");
  holder.attachShadow({ mode: "open" }).append(h("link", { rel: "stylesheet", href: `${HOME}static/grid.css` }), element);
  const opening = ({ data, column }) => open(data, column.getColId().match(/^cell (.*)/s)?.[1]);
  const api = createGrid(
    element,
    {
      theme,
      styleNonce: document.querySelector("script").nonce,
      animateRows: false,
      columnDefs: [],
      rowData: [],
      suppressNoRowsOverlay: true,
      defaultColDef: { flex: 1, minWidth: 140, cellDataType: false, equals: () => false }, // a status may change alone
      getRowId: ({ data }) => `${data.item ?? 1} ${data.document}`,
      onCellClicked: opening,
      onCellKeyDown(pressed) {
        if (pressed.event.key !== "Enter") return;
        pressed.event.preventDefault(); // it would also press the drawer's first button
        opening(pressed);
      },
      // The arrows move between cells. Tab must leave a table of any length.
      tabToNextCell: () => false,
      tabToNextHeader: () => false,
    },
    { modules: Object.values(modules) },
  );
  const first = { colId: "document", headerName: "Document", field: "document", minWidth: 170, ...textColumn };
  return {
    columns: (columns) => api.setGridOption("columnDefs", [first, ...columns.map(definition)]),
    rows: (rows) => api.setGridOption("rowData", rows),
    search: (words) => api.setGridOption("quickFilterText", words),
  };
}
