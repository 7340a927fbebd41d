// Links and forms change the address, and the page at that address is swapped in without a reload.
const GONE = "The explorer does not answer. Is finloom serve still running?";
const SETTLE = 400; // ms before slow pieces are asked for, so that dragging the date starts no forecasts
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const subject = (url) => url.pathname + ["entity", "text_id", "q"].map((name) => url.searchParams.get(name));
let shown = new URL(location);
let request;
let opener; // the id of the link that opened an edge's sources

/** The present address with some parameters changed. An empty value drops one. */
export function here(changes) {
  const url = new URL(location);
  for (const [name, value] of Object.entries(changes)) value ? url.searchParams.set(name, value) : url.searchParams.delete(name);
  return url;
}

/** Another page at the same date. */
export function at(path, parameters) {
  const dates = [...new URLSearchParams(location.search)].filter(([name]) => ["as_of", "since"].includes(name));
  return new URL(`${path}?${new URLSearchParams([...Object.entries(parameters), ...dates])}`, location);
}

/** Say something at the foot of the window, with a button to undo it if there is a way. */
export function tell(words, undo) {
  const toast = document.querySelector("#toast");
  toast.firstElementChild.textContent = words;
  Object.assign(toast.querySelector(".undo"), { hidden: !undo, onclick: undo });
  toast.querySelector(".close").onclick = () => (toast.hidden = true);
  toast.hidden = false;
}

/** Fill an element with a piece from the server, asking again for as long as it is being worked out. */
export async function load(element, url, options) {
  element.setAttribute("aria-busy", "true");
  try {
    let response;
    while ((response = await fetch(url, options)).status === 202) {
      await pause(300);
      if (!element.isConnected) return;
    }
    const isHtml = response.headers.get("Content-Type")?.startsWith("text/html");
    element[isHtml ? "innerHTML" : "textContent"] = await response.text();
  } catch {
    element.textContent = GONE;
  }
  element.removeAttribute("aria-busy");
}

// One at a time, which leaves the browser's connections and the machine's cores to the user.
async function loadLater() {
  const main = document.querySelector("main");
  if (main.querySelector("[data-src^='/part/forecast']")) await pause(SETTLE);
  for (const element of all(".later:not([data-asked])", main)) {
    if (!main.isConnected) return;
    element.dataset.asked = "";
    await load(element, element.dataset.src);
  }
}

// What the address does not hold carries over: the focus, scrolling, open menus, typed text and finished pieces.
function swap(page, url, isStale) {
  const [old, main] = [document, page].map((each) => each.querySelector("main"));
  const isSame = subject(url) === subject(shown);
  const twin = (element) => (isSame ? page.getElementById(element.id) : null);
  const focused = document.activeElement.id;
  const scrolls = all("[data-scroll]", old)
    .filter((box) => twin(box)?.dataset.scroll === box.dataset.scroll)
    .map((box) => [twin(box), box.scrollLeft, box.scrollTop]);
  const before = isSame && document.activeElement.closest("#drawing") && document.activeElement.getBoundingClientRect();
  for (const menu of all(".menu[open]", old)) twin(menu)?.setAttribute("open", "");
  for (const kept of all("[data-keep]", old)) twin(kept)?.replaceWith(kept);
  for (const piece of isStale ? [] : all(".later", main)) {
    const done = all(".later", old).find((each) => each.dataset.src === piece.dataset.src && "asked" in each.dataset);
    if (done) piece.replaceWith(done);
  }
  document.title = page.title;
  document.querySelector("#nav").replaceWith(page.querySelector("#nav"));
  old.replaceWith(main);
  for (const [box, left, top] of scrolls) box.scrollTo(left, top);
  const focus = focused && document.getElementById(focused);
  const [hadEdge, hasEdge] = [shown, url].map((each) => each.searchParams.has("edge"));
  if (hasEdge && !hadEdge) opener = focused;
  const fallback = (isSame && document.getElementById(hasEdge ? "claim" : opener)) || main;
  (focus || fallback).focus({ preventScroll: true });
  if (before && focus?.matches(".node[aria-expanded=true]")) focus.previousElementSibling.scrollIntoView({ block: "nearest", inline: "center" });
  // On a narrow screen the sources are below the network.
  if (isSame && `${url.searchParams.getAll("edge")}` !== `${shown.searchParams.getAll("edge")}`) document.getElementById("claim")?.scrollIntoView({ block: "nearest" });
  if (!isSame) url.hash ? document.getElementById(url.hash.slice(1))?.scrollIntoView({ block: "center" }) : scrollTo(0, 0);
  shown = url;
  document.dispatchEvent(new CustomEvent("swapped", { detail: page }));
  loadLater();
}

/** Show the page at an address. `isStale` says that the store has changed, so that nothing may carry over from it. */
export async function go(address, { replace = false, isStale = false } = {}) {
  const url = new URL(address, location);
  history[replace || url.href === location.href ? "replaceState" : "pushState"](null, "", url);
  request?.abort();
  const own = (request = new AbortController());
  document.body.classList.add("loading");
  let page;
  try {
    let response;
    do response = await fetch(url, { signal: own.signal });
    while (response.status === 202);
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    if (own.signal.aborted) return;
    // The old page must not pass for that of the new address.
    history.replaceState(null, "", shown);
    document.dispatchEvent(new CustomEvent("swapped", { detail: document }));
    tell(GONE);
  }
  if (page) page.querySelector("main#main") ? swap(page, url, isStale) : location.reload();
  document.body.classList.remove("loading");
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']:not([target])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  link.focus({ preventScroll: true });
  go(link.getAttribute("href"));
});

addEventListener("popstate", () => {
  if (location.pathname + location.search !== shown.pathname + shown.search) go(location.href, { replace: true });
});

document.getElementById("waiting") ? go(location.href, { replace: true }) : loadLater();
