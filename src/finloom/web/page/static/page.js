// The server draws every page. These modules only swap pages in, and add what HTML cannot do alone.
import "./corrections.js";
import "./date.js";
import "./picker.js";
import "./pointing.js";
import { go, here, load } from "./navigation.js";

const reading = () => document.querySelector("#reading");

document.addEventListener("submit", (event) => {
  if (event.target.id !== "read") return;
  event.preventDefault();
  const body = JSON.stringify({ text: document.querySelector("#text").value });
  load(reading(), `/part/read${location.search}`, { method: "POST", headers: { "Content-Type": "application/json" }, body });
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-sets]")) go(here({ [target.name]: target.value }));
});

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});

document.addEventListener("keydown", (event) => {
  const menu = document.querySelector(".menu[open]");
  if (event.defaultPrevented) return;
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.requestSubmit();
  else if (event.key === "Escape" && menu) (menu.open = false), menu.firstElementChild.focus();
  else if (event.key === "Escape") document.querySelector("#close-sources")?.click();
  else if (event.key === "/" && !event.target.matches("textarea, [role=combobox]")) {
    event.preventDefault();
    document.querySelector("#pick-q").focus();
  }
});
