// Every page is complete without its script, which is the files of this folder, joined in the order that frame.go gives.
// This first one has what the others share, and shows times in the reader's own zone.

/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
const all = (selector, within = document) => [...within.querySelectorAll(selector)].filter((found) => found instanceof HTMLElement);
/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Changes parameters of the address, so that a reload or a shared link shows the same. An empty one is removed.
 * @param {Record<string, string>} changes
 */
function putInAddress(changes) {
  const address = new URL(location.href);
  for (const [name, value] of Object.entries(changes)) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  history.replaceState(null, "", address);
}

const zoneNames = new Intl.DateTimeFormat(document.documentElement.lang, { timeZoneName: "short" });

/**
 * Writes a time in the reader's zone. The layout is the server's, so that the page has one format, in one language.
 * @param {Date} date
 * @param {string} layout as Go's package time takes it
 */
function formatTime(date, layout) {
  /** @type {Record<string, string | number | undefined>} */
  const parts = {
    2006: date.getFullYear(),
    Jan: document.body.dataset.months?.split(" ")[date.getMonth()],
    1: date.getMonth() + 1,
    2: date.getDate(),
    "15:04": date.toTimeString().slice(0, 5),
    MST: zoneNames.formatToParts(date).find((part) => part.type === "timeZoneName")?.value,
  };
  return layout.replace(/2006|Jan|15:04|MST|1|2/g, (name) => String(parts[name]));
}

/** @type {(time: Element | null) => Date} */
const dateOf = (time) => new Date(time?.getAttribute("datetime") ?? "");

function showLocalTimes() {
  for (const time of all("time:not([title])")) {
    const date = dateOf(time);
    const endsSameDay = time.matches(".end") && dateOf(time.previousElementSibling).toDateString() === date.toDateString();
    time.title = time.textContent ?? "";
    time.textContent = formatTime(date, endsSameDay ? "15:04 MST" : (document.body.dataset.timeLayout ?? ""));
    // Beside a time in UTC, the reader's own is shown only if it is another.
    if (date.getTimezoneOffset() !== 0) time.closest(".local")?.removeAttribute("hidden");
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

/** Follows a link such as /#notice-x to that notice's own page, if the front page has no room for it. */
function findNotice() {
  const slug = /^#notice-([\w.~-]+)$/.exec(location.hash)?.[1];
  const isFront = document.getElementById("trouble") !== null;
  if (slug && isFront && !document.getElementById(`notice-${slug}`)) location.replace(`incidents/${slug}`);
}

showLocalTimes();
findNotice();
addEventListener("hashchange", findNotice);
addEventListener("click", leaveFrame);
