// Sorts the table of the node view by any column.

/** The column that the reader has sorted the table by, if any. */
const sorting = { heading: "", descending: false };
const naturally = new Intl.Collator("en", { numeric: true }).compare;

function applySorting() {
  for (const [column, heading] of all("thead th").entries()) {
    const text = heading.textContent ?? "";
    if (!heading.firstElementChild) {
      const button = Object.assign(document.createElement("button"), { textContent: text });
      button.addEventListener("click", () => {
        Object.assign(sorting, { heading: text, descending: sorting.heading === text && !sorting.descending });
        applySorting();
      });
      heading.replaceChildren(button);
    }
    heading.ariaSort = text !== sorting.heading ? null : sorting.descending ? "descending" : "ascending";
    if (heading.ariaSort) sortRows(column);
  }
}

/** @param {number} column */
function sortRows(column) {
  const cells = all(`tbody tr > :nth-child(${column + 1})`);
  const isNumeric = cells.some((cell) => cell.dataset.order);
  /** @type {(cell: HTMLElement) => number} */
  const order = (cell) => Number(cell.dataset.order ?? -1);
  cells.sort((a, b) => (isNumeric ? order(a) - order(b) : naturally(a.textContent ?? "", b.textContent ?? "")) * (sorting.descending ? -1 : 1));
  all("tbody")[0].append(...cells.map((cell) => cell.parentElement ?? cell));
}

applySorting();
addEventListener("refreshed", applySorting);
