// Sorts the table of the node view by any column, and keeps the order in the address.

const naturally = new Intl.Collator("en", { numeric: true }).compare;

/** Returns the column that the reader has sorted by, if any. */
function sorting() {
  const asked = new URLSearchParams(location.search);
  return { heading: asked.get("sort"), descending: asked.get("order") === "desc" };
}

function applySorting() {
  const { heading: sorted, descending } = sorting();
  for (const [column, heading] of all("#nodes thead th").entries()) {
    const text = heading.textContent ?? "";
    if (!heading.firstElementChild) {
      const button = Object.assign(document.createElement("button"), { textContent: text });
      button.addEventListener("click", () => {
        putInAddress({ sort: text, order: heading.ariaSort === "ascending" ? "desc" : "" });
        applySorting();
      });
      heading.replaceChildren(button);
    }
    heading.ariaSort = text !== sorted ? null : descending ? "descending" : "ascending";
    if (heading.ariaSort) sortRows(column, descending ? -1 : 1);
  }
}

/**
 * Rows that are equal go by name, so that a refresh does not shuffle them.
 * @param {number} column
 * @param {number} direction
 */
function sortRows(column, direction) {
  const cells = all(`#nodes tbody tr > :nth-child(${column + 1})`);
  const isNumeric = cells.some((cell) => cell.dataset.order);
  /** @type {(cell: HTMLElement) => number} */
  const order = (cell) => Number(cell.dataset.order ?? -1);
  /** @type {(cell: HTMLElement) => string} */
  const node = (cell) => cell.parentElement?.dataset.item ?? "";
  cells.sort((a, b) => {
    const byValue = isNumeric ? order(a) - order(b) : naturally(a.textContent ?? "", b.textContent ?? "");
    return byValue * direction || naturally(node(a), node(b));
  });
  all("#nodes tbody")[0]?.append(...cells.map((cell) => cell.parentElement ?? cell));
}

applySorting();
addEventListener("refreshed", applySorting);
