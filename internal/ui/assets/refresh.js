// Keeps the page up to date, and takes back its claims when that fails.

/** The text of the response that the page shows, or "" if the page has been changed since. */
let shown = "";

/** @param {Document} fresh */
function replaceContent(fresh) {
  const restorers = [keepFolds(), keepFocus(), keepSelection(), keepScroll()];
  for (const region of all("[data-live]")) region.replaceWith(fresh.getElementById(region.id) ?? region);
  showLocalTimes();
  dispatchEvent(new CustomEvent("refreshed", { detail: fresh }));
  for (const restore of restorers) restore();
}

/**
 * Shows or hides the warning. With it, whatever tells of the present gives way to its data-offline text.
 * @param {boolean} isOffline
 */
function setOffline(isOffline) {
  const wasOffline = document.body.classList.contains("offline");
  document.body.classList.toggle("offline", isOffline);
  byId("offline").hidden = !isOffline;
  if (!isOffline || wasOffline) return;
  for (const headline of all(".banner:not(.of-row) h2")) headline.textContent = document.body.dataset.offlineHeadline ?? "";
  for (const claim of all("[data-offline]")) claim.textContent = claim.dataset.offline ?? "";
  byId("icon").setAttribute("href", document.body.dataset.offlineIcon ?? "");
  shown = "";
}

/** @type {(url: string) => Promise<Response>} */
const load = (url) => fetch(url, { cache: "no-cache", signal: AbortSignal.timeout(20_000) });

async function refresh() {
  const address = () => location.origin + location.pathname + location.search;
  const asked = address();
  try {
    let response = await load(asked);
    // A search that is turned away says nothing about the service, so the whole page stands in for it.
    const refusal = document.getElementById("search")?.dataset.refused;
    const isSearchRefused = !response.ok && refusal !== undefined && queryInAddress() !== "";
    if (isSearchRefused) response = await load(location.origin + location.pathname);
    const text = await response.text();
    if (asked !== address()) return; // The reader has typed on.
    if (text !== shown) {
      const fresh = new DOMParser().parseFromString(text, "text/html");
      // The row or the day has left the history, and the service has a page that says so.
      if (response.status === 404 && fresh.body.dataset.refresh) return location.reload();
      if (!response.ok || !fresh.getElementById("content")) throw new Error(`not the page, with HTTP ${response.status}`);
      // Another version of the service has another style and script.
      if (fresh.querySelector("style")?.textContent !== document.querySelector("style")?.textContent) return location.reload();
      replaceContent(fresh);
      shown = text;
    }
    if (isSearchRefused) {
      tell(refusal);
      shown = "";
    }
    setOffline(false);
  } catch {
    setOffline(true);
  }
}

// A tab in the background refreshes too, since its icon is in sight. One that the browser has frozen cannot.
setInterval(refresh, 1000 * Math.min(Number(document.body.dataset.refresh), 3600));
document.addEventListener("freeze", () => setOffline(true));
document.addEventListener("resume", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("offline", refresh);
addEventListener("online", refresh);
