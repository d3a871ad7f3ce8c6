// The page is complete without this. It adds a filter, sorting, local times, arrow keys and self-refresh.

/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
const all = (selector, within = document) => [...within.querySelectorAll(selector)].filter((found) => found instanceof HTMLElement);
/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const filter = /** @type {HTMLInputElement} */ (byId("filter"));
/** @type {Intl.DateTimeFormatOptions} */
const timeParts = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short" };
const localTime = new Intl.DateTimeFormat(undefined, timeParts);
const localTimeWithYear = new Intl.DateTimeFormat(undefined, { ...timeParts, year: "numeric" });
/** A date that is older than this, in milliseconds, is written with its year. */
const yearNeededAfter = 90 * 86_400_000;
/** The ids of the folds that the reader has opened, as against those that the filter has. */
const unfolded = new Set();

function showLocalTimes() {
  for (const time of all("time:not([title])")) {
    time.title = time.textContent ?? "";
    const date = new Date(time.getAttribute("datetime") ?? "");
    time.textContent = (Date.now() - date.getTime() > yearNeededAfter ? localTimeWithYear : localTime).format(date);
  }
}

/** @param {HTMLElement} item */
const nameOf = (item) => all("bdi", item).map((name) => name.textContent).join(" ");

/**
 * What the filter looks at: names, the state, and the cells of a table.
 * @param {HTMLElement} item
 */
const termsOf = (item) => all("bdi, b, td", item).map((part) => part.textContent).join(" ");

function applyFilter() {
  const wanted = filter.value.trim().toLowerCase();
  let matches = 0;
  for (const section of all("section")) {
    const scope = section.querySelector("[data-scope]")?.textContent ?? "";
    for (const item of all("[data-item]", section)) {
      item.hidden = wanted !== "" && !`${termsOf(item)} ${scope}`.toLowerCase().includes(wanted);
      if (!item.hidden) matches++;
    }
  }
  for (const holder of all("section, details")) {
    // A note stays, since it may say that the wanted row is not on the page.
    holder.hidden = wanted !== "" && !holder.querySelector("[data-item]:not([hidden]), .aside");
    if (holder instanceof HTMLDetailsElement) holder.open = wanted !== "" || unfolded.has(holder.id);
  }
  byId("matches").textContent = wanted && `${matches} ${matches === 1 ? "match" : "matches"}`;
}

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

/**
 * Makes a strip of days one tab stop, within which the arrow keys move.
 * @param {FocusEvent} event
 */
function holdTabStop({ target }) {
  if (target instanceof HTMLElement && target.parentElement?.matches(".days")) {
    for (const bar of all("i", target.parentElement)) bar.tabIndex = bar === target ? 0 : -1;
  }
}

/** @param {KeyboardEvent} event */
function moveAlongDays(event) {
  const bar = document.activeElement;
  const strip = bar?.parentElement;
  if (!bar || !strip?.matches(".days") || event.altKey || event.metaKey) return;
  if (event.key === "Escape" && bar instanceof HTMLElement) return bar.blur();
  const next = { ArrowLeft: bar.previousElementSibling, ArrowRight: bar.nextElementSibling, Home: strip.firstElementChild, End: strip.lastElementChild }[event.key];
  if (next instanceof HTMLElement) {
    event.preventDefault();
    next.focus();
  }
}

/**
 * Opens a link to another site in a tab of its own while the page is in a frame, where most sites refuse to show.
 * @param {MouseEvent} event
 */
function leaveFrame({ target }) {
  const link = target instanceof Element ? target.closest("a") : null;
  if (link && self !== top && link.origin !== location.origin) link.target = "_blank";
}

/**
 * Returns a function that finds the twin of an element once the content has been replaced.
 * @param {Element | null | undefined} element
 * @returns {() => HTMLElement | undefined}
 */
function remember(element) {
  const region = element?.closest("[data-live] [id], [data-live]");
  if (!element || !region) return () => undefined;
  const item = all("[data-item]").find((candidate) => candidate.contains(element));
  // Rows move as their states change, and in and out of a fold, so a row is known by its section and name.
  const id = item?.closest("section")?.id ?? region.id;
  /** @type {(row: HTMLElement) => string} */
  const keyOf = (row) => `${nameOf(row)} ${row.dataset.item} ${row.querySelector(".when time")?.getAttribute("datetime")}`;
  const key = item && keyOf(item);
  const place = [item ?? region, ...all(element.localName, item ?? region)].indexOf(element);
  return () => {
    const section = document.getElementById(id);
    const holder = section && item ? all("[data-item]", section).find((row) => keyOf(row) === key) : section;
    return holder ? [holder, ...all(element.localName, holder)][place] : undefined;
  };
}

/** @param {Document} fresh */
function replaceContent(fresh) {
  const inView = scrollY > 0 ? all("[data-item]").filter((item) => item.checkVisibility() && item.getBoundingClientRect().top >= 0).slice(0, 5) : [];
  const anchors = inView.map((item) => ({ find: remember(item), className: item.className, top: item.getBoundingClientRect().top }));
  const left = document.getElementById("nodes")?.scrollLeft;
  const findFocus = remember(document.activeElement);

  for (const region of all("[data-live]")) region.replaceWith(fresh.getElementById(region.id) ?? region);
  showLocalTimes();
  applySorting();
  applyFilter();
  document.getElementById("nodes")?.scrollTo({ left });

  findFocus()?.focus({ preventScroll: true });
  for (const { find, className, top } of anchors) {
    const twin = find();
    // One whose state has changed has moved, and would take the reader with it.
    if (twin?.className === className && twin.checkVisibility()) return scrollBy(0, twin.getBoundingClientRect().top - top);
  }
}

let shown = "";

async function refresh() {
  let isOffline = false;
  try {
    const response = await fetch(location.origin + location.pathname, { cache: "no-cache", signal: AbortSignal.timeout(20_000) });
    const text = await response.text();
    if (text !== shown) {
      const fresh = new DOMParser().parseFromString(text, "text/html");
      if (!response.ok || !fresh.getElementById("content")) throw new Error(`not the page, with HTTP ${response.status}`);
      // Another version of the service has another style and script.
      if (fresh.querySelector("style")?.textContent !== document.querySelector("style")?.textContent) return location.reload();
      replaceContent(fresh);
      shown = text;
    }
  } catch {
    isOffline = true;
  }
  document.body.classList.toggle("offline", isOffline);
  byId("offline").hidden = !isOffline;
}

byId("search").hidden = false;
showLocalTimes();
applySorting();
filter.addEventListener("input", applyFilter);
addEventListener("focusin", holdTabStop);
addEventListener("keydown", moveAlongDays);
addEventListener("click", leaveFrame);
addEventListener("toggle", ({ target }) => {
  if (target instanceof HTMLDetailsElement && filter.value.trim() === "") unfolded[target.open ? "add" : "delete"](target.id);
}, true);
const refreshIfSeen = () => document.hidden || refresh();
document.addEventListener("visibilitychange", refreshIfSeen);
setInterval(refreshIfSeen, 1000 * Math.min(Number(document.body.dataset.refresh), 3600));
