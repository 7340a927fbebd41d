// Boxes that suggest entities as they were known at the page's date.
import { at, go } from "./navigation.js";

const isPicker = (element) => element.matches("[role=combobox]");
const listOf = (box) => box.nextElementSibling;
let request;

/** A form's values, with the id of each picked entity in place of its name. */
export function values(form) {
  return Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, form.elements[name].dataset.picked || value]));
}

function close(box) {
  request?.abort();
  listOf(box).hidden = true;
  box.setAttribute("aria-expanded", "false");
  box.removeAttribute("aria-activedescendant");
}

function select(box, place) {
  const options = listOf(box).querySelectorAll("[role=option]");
  options.forEach((option, number) => {
    option.id = `${box.id}-${number}`;
    option.setAttribute("aria-selected", number === (place + options.length) % options.length);
  });
  box.setAttribute("aria-activedescendant", listOf(box).querySelector("[aria-selected=true]")?.id ?? "");
}

function pick(box, option) {
  close(box);
  if (box.form.id === "search") {
    box.value = "";
    box.blur();
    return go(at("/entity", { entity: option.dataset.entity }));
  }
  box.value = option.dataset.name;
  box.dataset.picked = option.dataset.entity;
  if (box.form.elements.length === 1) box.form.requestSubmit();
}

document.addEventListener("input", async ({ target: box }) => {
  if (!isPicker(box)) return;
  box.dataset.picked = "";
  if (!box.value.trim()) return close(box);
  request?.abort();
  request = new AbortController();
  // Until the answer comes, Enter must not pick what was suggested for other words.
  listOf(box).querySelector("[aria-selected=true]")?.setAttribute("aria-selected", "false");
  try {
    const response = await fetch(at("/part/search", { q: box.value }), { signal: request.signal });
    if (!response.ok) return close(box);
    listOf(box).innerHTML = await response.text();
  } catch {
    return; // later words have overtaken these
  }
  listOf(box).hidden = false;
  box.setAttribute("aria-expanded", "true");
  select(box, 0);
});

document.addEventListener("keydown", (event) => {
  const box = event.target;
  if (!isPicker(box) || listOf(box).hidden) return;
  const options = [...listOf(box).querySelectorAll("[role=option]")];
  const place = options.findIndex((option) => option.ariaSelected === "true");
  if (event.key === "ArrowDown" || event.key === "ArrowUp") select(box, place + (event.key === "ArrowDown" ? 1 : -1));
  else if (event.key === "Enter" && place >= 0) pick(box, options[place]);
  else if (event.key === "Escape") close(box);
  else return;
  event.preventDefault();
});

document.addEventListener("mousedown", (event) => {
  const option = event.target.closest("[role=option]");
  if (!option) return;
  event.preventDefault();
  pick(option.parentElement.previousElementSibling, option);
});

document.addEventListener("focusout", ({ target }) => isPicker(target) && close(target));

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.hasAttribute("action")) return;
  event.preventDefault();
  form.querySelectorAll("[role=combobox]").forEach(close);
  go(at(form.getAttribute("action"), values(form)));
});
