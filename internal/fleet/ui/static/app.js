// The server draws every page. This keeps the page current, and fetches its slower parts.

import {drawCharts, drawTrend, isZoomed, redrawCharts} from "./charts.js";

const refreshEvery = 30_000;
const refreshWhilePending = 1_500;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const clock = new Intl.DateTimeFormat(undefined, {day: "numeric", month: "short", hour: "numeric", minute: "2-digit"});

function localTimes(within) {
  for (const time of all("time", within)) {
    const at = new Date(time.dateTime);
    time.textContent = clock.format(at);
    time.title = at.toString();
  }
}

const parse = (html) => new DOMParser().parseFromString(html, "text/html");

async function get(url) {
  const response = await fetch(url);
  if (response.status === 401 || response.status >= 500) throw new Error(response.statusText);
  return response;
}

// A failed request greys the page out, so that old figures are not taken for new ones.
function showOffline(offline) {
  document.getElementById("offline").hidden = !offline;
}

// The server says how far it is in comments ahead of the part.
async function loadPart(part) {
  let html = "";
  const reader = (await get(part.dataset.part)).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let chunk; !(chunk = await reader.read()).done; ) {
    html += chunk.value;
    const [, text, percent] = [...chunk.value.matchAll(/<!--progress (.*?(?:(\d+)%)?)-->/g)].at(-1) ?? [];
    const status = part.querySelector(".loading");
    if (text && status) {
      status.querySelector("span").textContent = parse(text).body.textContent;
      if (percent) status.querySelector("progress").value = percent / 100;
    }
  }
  part.replaceChildren(...parse("<body>" + html).body.childNodes);
  localTimes(part);
  if (part.id === "history") drawCharts(part);
}

let trends = {};

async function loadTrends() {
  const table = document.querySelector("[data-trends]");
  if (!table) return;
  const draw = () => all("[data-trend]").forEach((svg) => drawTrend(svg, trends[svg.dataset.trend]));
  draw();
  trends = {...trends, ...(await (await get(table.dataset.trends)).json())};
  draw();
}

let timer;
let latest = 0;

function schedule() {
  clearTimeout(timer);
  timer = setTimeout(() => refresh(true), document.querySelector("[data-pending]") ? refreshWhilePending : refreshEvery);
}

// replace puts a region's new content in place, and keeps the keyboard where it was.
function replace(region, fresh) {
  const focused = all("a", region).indexOf(document.activeElement);
  region.replaceWith(fresh);
  all("a", fresh)[focused]?.focus({preventScroll: true});
  localTimes(fresh);
}

async function refresh(withParts) {
  const mine = ++latest;
  try {
    if (document.hidden) return;
    const wasPending = document.querySelector("[data-pending]");
    const page = parse(await (await get(location.href)).text());
    if (mine !== latest) return;
    const ids = (within) => all("[data-live]", within).map((region) => region.id).join();
    if (ids(page) !== ids(document)) return location.reload();
    for (const region of all("[data-live]")) replace(region, page.getElementById(region.id));
    showOffline(false);
    const parts = withParts && !wasPending && !isZoomed() ? all("#history, #links") : [];
    await Promise.all([loadTrends(), ...parts.filter((part) => !part.contains(document.activeElement)).map(loadPart)]);
  } catch {
    showOffline(true);
  } finally {
    if (mine === latest) schedule();
  }
}

// A form's values go in the address as they are typed.
for (const form of all("form[data-instant]")) {
  let typing;
  const apply = () => {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    history.replaceState(null, "", location.pathname + (query.size ? "?" + query : ""));
    refresh(false);
  };
  form.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(apply, 200);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    apply();
  });
}

// A report's days begin in the viewer's zone, unless the address names another.
const zone = document.querySelector("input[name=zone]");
if (zone && !zone.value) {
  zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const report = document.getElementById("report");
  const url = new URL(report.dataset.part, location);
  url.searchParams.set("zone", zone.value);
  report.dataset.part = url;
}

const dark = matchMedia("(prefers-color-scheme: dark)");
dark.addEventListener("change", redrawCharts);
document.getElementById("switch-theme").addEventListener("click", () => {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : dark.matches;
  localStorage.theme = root.dataset.theme = isDark ? "light" : "dark";
  redrawCharts();
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.closest("input, select")) {
    event.preventDefault();
    search.focus();
  }
});

// The cookie has the token now, and an address that is copied should not.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

localTimes(document);
if (document.querySelector("#read-at time")) {
  document.addEventListener("visibilitychange", () => refresh(true));
  schedule();
}
Promise.all([loadTrends(), ...all("[data-part]").map(loadPart)])
  .catch(() => showOffline(true))
  .finally(() => (document.body.dataset.loaded = ""));
