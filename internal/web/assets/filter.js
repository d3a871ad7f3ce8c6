// Filters as the reader types, and keeps the words in the address.

const queryInAddress = () => new URLSearchParams(location.search).get("q") ?? "";

/** @param {HTMLInputElement} input */
function putInAddress(input) {
  const address = new URL(location.href);
  const query = input.value.trim();
  if (query) address.searchParams.set("q", query);
  else address.searchParams.delete("q");
  history.replaceState(null, "", address);
}

/**
 * The status page may not hold every row, so the server finds them.
 * @param {HTMLFormElement} form
 * @param {HTMLInputElement} input
 */
function filterOnServer(form, input) {
  let pause = 0;
  const find = () => {
    clearTimeout(pause);
    putInAddress(input);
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
    // The element itself stays, or a screen reader would not tell of the change.
    const outcome = event instanceof CustomEvent ? event.detail.getElementById("matches").textContent : "";
    if (byId("matches").textContent !== outcome) byId("matches").textContent = outcome;
  });
}

/**
 * The node view holds all of its rows, so the others are only hidden. It looks at names, states and cells.
 * @param {HTMLInputElement} input
 */
function filterInPlace(input) {
  const apply = () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const item of all("[data-item]")) {
      const text = all("bdi, td", item).map((part) => part.textContent).join(" ").toLowerCase();
      item.hidden = !words.every((word) => text.includes(word));
    }
    const count = all("tr[data-item]:not([hidden])").length;
    byId("matches").textContent = words.length ? `${count} ${count === 1 ? "match" : "matches"}` : "";
  };
  byId("search").hidden = false;
  input.value = queryInAddress();
  apply();
  input.addEventListener("input", apply);
  input.addEventListener("change", () => putInAddress(input));
  addEventListener("refreshed", apply);
}

const filter = document.getElementById("filter");
if (filter instanceof HTMLInputElement) {
  if (filter.form) filterOnServer(filter.form, filter);
  else filterInPlace(filter);
}
