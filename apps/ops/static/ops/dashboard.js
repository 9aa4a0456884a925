// Refreshes the dashboard and the alert banner without reloading the page.
const REFRESH_INTERVAL_MS = 5000;

async function refreshDashboard() {
  const response = await fetch(location.pathname, { signal: AbortSignal.timeout(2 * REFRESH_INTERVAL_MS) });
  if (response.redirected) return location.reload(); // The session has ended.
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const getControls = () => [...document.querySelectorAll("#dashboard :is(a, button)")];
  const focusedIndex = getControls().indexOf(document.activeElement);
  for (const id of ["incidents", "dashboard"]) {
    const [current, updated] = [document.getElementById(id), page.getElementById(id)];
    if (!current.isEqualNode(updated)) current.replaceChildren(...updated.childNodes);
  }
  getControls()[focusedIndex]?.focus({ preventScroll: true });
}

async function pollDashboard() {
  if (!document.hidden) await refreshDashboard().catch(() => (document.getElementById("stale").hidden = false));
  setTimeout(pollDashboard, REFRESH_INTERVAL_MS);
}

setTimeout(pollDashboard, REFRESH_INTERVAL_MS);
