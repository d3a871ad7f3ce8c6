import { decode } from "@msgpack/msgpack";

/** @typedef {number | null} Day The share of a UTC day that was up, or null for no data. */
/** @typedef {[header: string, names: string[], values: Day[][]]} Group */
/** @typedef {[start: number, groups: Group[]]} Snapshot */

const DAY_SECS = 86400;
const DRIFT = 1e-12; // the float error of an average

/**
 * @param {string} tag
 * @param {...(Node | string)} children Strings go in as text, never as HTML.
 */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/**
 * @param {Day} value
 * @returns {[className: string, text: string]}
 */
function describe(value) {
  if (value === null) return ["missing", "no data"];
  if (value < -DRIFT || value > 1 + DRIFT) return ["odd", `${value}, outside 0 to 1`];
  // Rounded down, so that only a perfect day reads 100%.
  const percent = Math.floor((value + DRIFT) * 1e4) / 100;
  return [percent >= 99.9 ? "up" : percent >= 50 ? "degraded" : "down", `${percent}%`];
}

/**
 * @param {number} start When the oldest day begins. Dates come from here, not from the reader's clock.
 * @param {Day[]} values
 */
function drawDays(start, values) {
  const bars = values.map((value, day) => {
    const [className, text] = describe(value);
    const date = new Date((start + day * DAY_SECS) * 1000).toISOString().slice(0, 10);
    return Object.assign(element("span"), { className, role: "img", title: `${date}: ${text}` });
  });
  return Object.assign(element("div", ...bars), { className: "days" });
}

/** @param {Snapshot} snapshot */
function draw([start, groups]) {
  return groups.map(([header, names, values]) => {
    const section = element("section", element("h2", header));
    names.forEach((name, row) => section.append(element("h3", name), drawDays(start, values[row])));
    if (names.length === 0) section.append("No data.");
    return section;
  });
}

/**
 * @param {string} url
 * @returns {Promise<(Node | string)[]>}
 */
async function load(url) {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(30_000) });
    if (response.status === 503) return ["Availability is unknown at the moment. This is not a report of an outage."];
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return draw(/** @type {Snapshot} */ (decode(await response.arrayBuffer())));
  } catch (error) {
    console.error(error); // A script cannot tell an origin that PAGE_ORIGIN lacks from a network failure.
    return ["Availability cannot be fetched."];
  }
}

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
for (;;) {
  main.replaceChildren(...(await load(main.dataset.health ?? "/health")));
  await new Promise((resume) => setTimeout(resume, 60_000));
}
