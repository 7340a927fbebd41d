// Rejecting a fact and merging two entities, through the JSON API. Each can be undone.
import { go, here, tell } from "./navigation.js";
import { values } from "./picker.js";

async function call(method, url, body) {
  const response = await fetch(url, { method, ...(body && { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) }) });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.detail ?? response.statusText);
  return answer;
}

/** `change` gives the words to show, a change that undoes it, and the address to go on to. */
async function correct(change) {
  document.body.classList.add("loading");
  const { words, undo, url = location.href } = await change().catch((error) => ({ words: error.message, url: null }));
  if (url) await go(url, { replace: true, isStale: true });
  document.body.classList.remove("loading");
  tell(words, undo && (() => correct(undo)));
}

const rejection = (ids, isRejected) => async () => {
  for (const id of ids) await call(isRejected ? "PUT" : "DELETE", `/api/rejections/${id}`);
  const words = `${ids.length > 1 ? `${ids.length} facts are` : "The fact is"} ${isRejected ? "rejected, at every date" : "back"}.`;
  return { words, undo: isRejected && rejection(ids, false) };
};

const parting = (entity, url) => async () => {
  await call("DELETE", `/api/merges?${new URLSearchParams({ entity })}`);
  return { words: "They are two again.", url };
};

const merging = (form) => async () => {
  const { entity, into } = await call("POST", "/api/merges", values(form));
  const url = here({ entity: form.dataset.merges === entity ? into : form.dataset.merges });
  for (const name of ["edge", "open"]) {
    const parts = url.searchParams.getAll(name);
    url.searchParams.delete(name);
    for (const part of parts) url.searchParams.append(name, part === entity ? into : part);
  }
  const words = `${form.elements.entity.value} is now ${form.elements.into.value}, at every date.`;
  return { words, undo: parting(entity, location.href), url };
};

document.addEventListener("click", ({ target: { dataset } }) => {
  if (dataset.rejects) correct(rejection(dataset.rejects.split(" "), true));
  else if (dataset.restores) correct(rejection([dataset.restores], false));
  else if (dataset.parts) correct(parting(dataset.parts));
});

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.merges) return;
  event.preventDefault();
  correct(merging(event.target));
});
