// Every page works without this script. It keeps regions marked data-live fresh, and sends forms in place.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
// A form's `once` differs in every answer, which is no reason to draw a region again.
const content = (region) => region.innerHTML.replace(/name="once" value="[^"]*"/g, "");
const served = new Map(all("[data-live]").map((region) => [region.id, content(region)]));
let newest = 0;
let touchedAt = -Infinity;
let toastTimer;

function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), Math.max(4000, text.length * 100));
}

function replace(region, fresh) {
  if (served.get(region.id) === content(fresh)) return;
  served.set(region.id, content(fresh));
  const kept = { checked: "input[type=checkbox][id]", open: "details[id]", value: "select[id]" };
  const states = Object.entries(kept).flatMap(([name, selector]) =>
    all(selector, region).map((element) => [element.id, name, element[name]]),
  );
  const focused = region.contains(document.activeElement) && document.activeElement;
  const scrolled = region.querySelector(".chips")?.scrollLeft;
  region.replaceChildren(...fresh.childNodes);
  for (const [id, name, value] of states) if (byId(id)) byId(id)[name] = value;
  region.querySelector(".chips")?.scrollTo(scrolled, 0);
  const again = focused && byId(focused.id);
  (again?.disabled ? again.parentNode.querySelector("button:enabled") : again || null)?.focus({ preventScroll: true });
}

// Nothing may move under a finger that is about to tap, nor close a menu or undo a selection of text.
function inUse() {
  const absorbed = document.activeElement?.matches("[data-live] select") || !getSelection().isCollapsed;
  return performance.now() - touchedAt < (absorbed ? 20000 : 1000);
}

async function load(address, { polling, ...options } = {}) {
  const turn = ++newest;
  let response, page;
  try {
    response = await fetch(address, { ...options, signal: AbortSignal.timeout(options.method ? 60000 : 10000) });
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    byId("stale").hidden = false;
    return null;
  }
  if (new URL(response.url).pathname.endsWith("/sign-in")) location.assign(response.url);
  byId("stale").hidden = response.status < 500;
  if (turn === newest && !(polling && inUse()) && page.querySelector("[data-live]")) {
    document.title = page.title;
    for (const fresh of all("[data-live]", page)) if (byId(fresh.id)) replace(byId(fresh.id), fresh);
    countSelected();
  }
  return page;
}

function countSelected() {
  if (!byId("all")) return;
  const count = all(".pick :checked").length;
  byId("selected").textContent = `${count} / ${all(".pick").length}`;
  byId("all").checked = count > 0 && count === all(".pick").length;
}

function selectAll(checked) {
  for (const box of all(".pick input")) box.checked = checked;
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches("[data-quick]")) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  const body = new URLSearchParams(new FormData(form, event.submitter));
  body.set("back", body.get("back").split("?")[0] + location.search);
  form.ariaBusy = "true";
  const page = await load(form.action, { method: "POST", body });
  form.ariaBusy = null;
  // Without an answer the form may have acted, so sending it again must count as the same time.
  if (page && form.elements.once) form.elements.once.value = crypto.getRandomValues(new Uint32Array(3)).join("-");
  const problem = page?.getElementById("problem");
  toast((problem ?? page?.getElementById("toast") ?? byId("stale")).textContent.trim());
  if (page && !problem && form.id === "selection") selectAll(false);
});

document.addEventListener("change", ({ target }) => {
  if (target.id === "all") selectAll(target.checked);
  countSelected();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") selectAll(false);
  const search = document.querySelector("[type=search]");
  if (event.key === "/" && search && !event.target.matches("input:not([type=checkbox]), select")) {
    event.preventDefault();
    search.focus();
  }
});

for (const name of ["pointerdown", "touchmove"]) {
  document.addEventListener(name, () => (touchedAt = performance.now()), { passive: true });
}

for (const form of all("[data-preview]")) {
  let typing;
  form.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => {
      const address = new URL(form.action);
      address.search = new URLSearchParams([...new FormData(form)].filter(([name, value]) => value && name !== "once"));
      history.replaceState(null, "", address);
      load(address);
    }, 250);
  });
}

async function poll(seconds) {
  for (;;) {
    // A hidden tab only keeps the count in its title fresh.
    await new Promise((wake) => {
      setTimeout(wake, document.hidden ? 60000 : seconds * 1000);
      document.onvisibilitychange = wake;
    });
    if (!document.querySelector("[aria-busy]")) await load(location.href, { polling: true });
  }
}

const here = new URL(location);
if (here.searchParams.has("done")) {
  here.searchParams.delete("done");
  history.replaceState(null, "", here);
}
toast(byId("toast").textContent.trim());
const interval = Number(document.querySelector("[data-live]")?.dataset.live);
if (interval) poll(interval);
