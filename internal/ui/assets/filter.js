// Filters as the reader types, and keeps the words in the address.

const queryInAddress = () => new URLSearchParams(location.search).get("q") ?? "";

/**
 * The status page may not hold every row, so the server finds them.
 * @param {HTMLFormElement} form
 * @param {HTMLInputElement} input
 */
function filterOnServer(form, input) {
  let pause = 0;
  const find = () => {
    clearTimeout(pause);
    putInAddress({ q: input.value.trim() });
    refresh();
  };
  input.addEventListener("input", () => {
    clearTimeout(pause);
    pause = setTimeout(find, 200);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    find();
  });
  addEventListener("popstate", () => {
    if (input.value.trim() === queryInAddress()) return;
    input.value = queryInAddress();
    refresh();
  });
  addEventListener("refreshed", (event) => {
    if (!(event instanceof CustomEvent)) return;
    tell(event.detail.getElementById("matches").textContent);
    if (!event.detail.getElementById("search").hidden) form.hidden = false; // The page has grown.
  });
}

/**
 * Says how a search went. The element itself stays, or a screen reader would not tell of the change.
 * @param {string} outcome
 */
function tell(outcome) {
  if (byId("matches").textContent !== outcome) byId("matches").textContent = outcome;
}

/** The words that match a node's tags, and not any text: "ready" must not find Ready=False, nor "pool:a" the pool ab. */
const tagWord = /^(trouble|gpu|silent|lost|offline|busy|cordoned|unknown|ready|departed|(pool|cluster):.*)$/;

/**
 * The node view holds all of its rows, so the others are only hidden, with their events.
 * @param {HTMLInputElement} input
 */
function filterInPlace(input) {
  const apply = () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = new Set();
    for (const row of all("#nodes [data-item]")) {
      const tags = row.dataset.tags?.split(" ") ?? [];
      const text = all("bdi, td", row).map((part) => part.textContent).join(" ").toLowerCase();
      row.hidden = !words.every((word) => (tagWord.test(word) ? tags.includes(word) : text.includes(word)));
      if (!row.hidden) found.add(row.dataset.item);
    }
    for (const event of all("#events [data-item]")) event.hidden = words.length > 0 && !found.has(event.dataset.item);
    byId("matches").textContent = words.length ? `${found.size} ${found.size === 1 ? "match" : "matches"}` : "";
  };
  byId("search").hidden = false;
  input.value = queryInAddress();
  apply();
  input.addEventListener("input", () => {
    apply();
    putInAddress({ q: input.value.trim() });
  });
  addEventListener("refreshed", apply);
}

const filter = document.getElementById("filter");
if (filter instanceof HTMLInputElement) {
  if (filter.form) filterOnServer(filter.form, filter);
  else filterInPlace(filter);
}
