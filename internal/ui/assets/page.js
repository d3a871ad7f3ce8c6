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

/** @type {Intl.DateTimeFormatOptions} */
const timeParts = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short" };
const localTime = new Intl.DateTimeFormat(undefined, timeParts);
const localTimeWithYear = new Intl.DateTimeFormat(undefined, { ...timeParts, year: "numeric" });
/** A date that is older than this, in milliseconds, is written with its year. */
const yearNeededAfter = 90 * 86_400_000;

function showLocalTimes() {
  for (const time of all("time:not([title])")) {
    time.title = time.textContent ?? "";
    const date = new Date(time.getAttribute("datetime") ?? "");
    time.textContent = (Date.now() - date.getTime() > yearNeededAfter ? localTimeWithYear : localTime).format(date);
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
