// Keeps the reader's place while the content is replaced. Each function notes one thing, and returns the function that restores it.

/**
 * Tells an item from the others in its section. Rows move as their states change, and in and out of a fold.
 * @param {HTMLElement} item
 */
const keyOf = (item) => {
  const names = all("bdi", item).map((name) => name.textContent);
  const when = item.querySelector(".when time")?.getAttribute("datetime");
  return `${names} ${item.dataset.item} ${when}`;
};

/**
 * Returns a function that finds the twin of an element in the new content.
 * @param {Element | null | undefined} element
 * @returns {() => Element | undefined}
 */
function remember(element) {
  const region = element?.closest("[data-live] [id], [data-live]");
  if (!element || !region) return () => element ?? undefined;
  const item = element.closest("[data-item]");
  const id = item?.closest("section, #trouble")?.id ?? region.id;
  const key = item instanceof HTMLElement && keyOf(item);
  const place = [item ?? region, ...all(element.localName, item ?? region)].indexOf(element);
  return () => {
    const section = document.getElementById(id);
    const holder = section && item ? all("[data-item]", section).find((row) => keyOf(row) === key) : section;
    const alike = holder ? [holder, ...all(element.localName, holder)] : [];
    // A new update of a notice, for one, moves the older ones down.
    const twins = [alike[place], ...alike];
    const same = twins.find((twin) => twin?.localName === element.localName && twin.textContent === element.textContent);
    return same ?? alike[place];
  };
}

function keepFolds() {
  const ids = all("details[open]").map((fold) => fold.id);
  return () => ids.forEach((id) => document.getElementById(id)?.setAttribute("open", ""));
}

function keepFocus() {
  const find = remember(document.activeElement);
  return () => {
    const twin = find();
    if (twin instanceof HTMLElement) twin.focus({ preventScroll: true });
  };
}

/**
 * Returns a function that finds one end of a selection in the new content.
 * @param {Node} node
 * @param {number} offset
 * @returns {() => [Node, number] | undefined}
 */
function rememberPoint(node, offset) {
  const find = remember(node instanceof Element ? node : node.parentElement);
  const place = node instanceof Text ? [...(node.parentNode?.childNodes ?? [])].indexOf(node) : -1;
  return () => {
    const twin = place < 0 ? find() : find()?.childNodes[place];
    return twin && [twin, Math.min(offset, twin instanceof Text ? twin.length : twin.childNodes.length)];
  };
}

function keepSelection() {
  const selection = getSelection();
  if (!selection?.anchorNode || !selection.focusNode || selection.isCollapsed) return () => {};
  const ends = [
    rememberPoint(selection.anchorNode, selection.anchorOffset),
    rememberPoint(selection.focusNode, selection.focusOffset),
  ];
  return () => {
    const [anchor, focus] = ends.map((find) => find());
    if (anchor && focus) selection.setBaseAndExtent(...anchor, ...focus);
  };
}

function keepScroll() {
  // The table of nodes scrolls by itself, so that its header can stay in view.
  const table = () => document.getElementById("nodes");
  const { scrollLeft: left, scrollTop: top = 0 } = table() ?? {};
  const isAnchored = (table() ? top : scrollY) > 0;
  const edge = Math.max(table()?.getBoundingClientRect().top ?? 0, 0);
  // While the reader looks at the filter and types, that holds the place, and the rows are meant to move.
  const typedIn = all("#filter:focus").filter((box) => box.getBoundingClientRect().top >= 0);
  const holders = typedIn.length ? typedIn : all("[data-item]");
  const items = isAnchored ? holders : [];
  const inView = items.filter((item) => item.checkVisibility() && item.getBoundingClientRect().top >= edge);
  const anchors = inView.slice(0, 5).map((item) => ({
    find: remember(item),
    className: item.className,
    y: item.getBoundingClientRect().top,
  }));
  return () => {
    table()?.scrollTo({ left, top });
    for (const { find, className, y } of anchors) {
      const twin = find();
      // One whose state has changed has moved, and would take the reader with it.
      if (twin?.className === className && twin.checkVisibility()) {
        (table() ?? window).scrollBy(0, twin.getBoundingClientRect().top - y);
        return;
      }
    }
  };
}
