// Tooltips, the cursor of the price chart, and the arrow keys in a drawing.
const tip = document.getElementById("tip");
const bars = new WeakMap();
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function showTip(words, x, y) {
  tip.hidden = !words;
  if (!words) return;
  const [first, ...rest] = words.split("\n");
  tip.replaceChildren(Object.assign(document.createElement("b"), { textContent: first }), rest.join("\n"));
  tip.style.left = `${Math.max(8, Math.min(x + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${y + 20 + tip.offsetHeight > innerHeight ? y - tip.offsetHeight - 14 : y + 18}px`;
}

function nearestBar(chart, event) {
  if (!bars.has(chart)) bars.set(chart, JSON.parse(chart.dataset.bars));
  const { x } = new DOMPoint(event.clientX, event.clientY).matrixTransform(chart.getScreenCTM().inverse());
  const [cx, cy, date, close] = bars.get(chart).find((bar) => bar[0] >= x) ?? bars.get(chart).at(-1);
  for (const [name, value] of Object.entries({ cx, cy })) chart.querySelector(".cursor").setAttribute(name, value);
  return `${close.toLocaleString("en", { minimumFractionDigits: 2 })}\n${date}`;
}

function middle(link) {
  const box = (link.querySelector("circle") ?? link.querySelector("text")).getBoundingClientRect();
  return [box.x + box.width / 2, box.y + box.height / 2];
}

document.addEventListener("pointermove", (event) => {
  const chart = event.target.closest?.("[data-bars]");
  showTip(event.target.closest?.("[data-tip]")?.dataset.tip ?? (chart && nearestBar(chart, event)), event.clientX, event.clientY);
});
document.addEventListener("focusin", ({ target }) => {
  target.matches("[data-tip]:focus-visible") ? showTip(target.dataset.tip, ...middle(target)) : showTip();
});

// A drawing is one stop for the Tab key, and the arrows move to the nearest link in their direction.
function oneStop() {
  for (const drawing of document.querySelectorAll("svg[role=group]")) {
    const links = [...drawing.querySelectorAll("a")];
    const stop = links.find((link) => link === document.activeElement) ?? links[0];
    for (const link of links) link.tabIndex = link === stop ? 0 : -1;
  }
}

document.addEventListener("keydown", (event) => {
  const drawing = event.target.closest("svg[role=group]");
  if (!drawing || !(event.key in ARROWS) || event.altKey || event.metaKey) return;
  event.preventDefault();
  const [[x, y], [right, down]] = [middle(event.target), ARROWS[event.key]];
  const sideways = drawing.dataset.bars ? 0 : 3;
  const cost = (link) => {
    const [dx, dy] = middle(link).map((value, axis) => value - [x, y][axis]);
    const ahead = dx * right + dy * down;
    return ahead > 4 ? ahead + sideways * Math.abs(dx * down + dy * right) : Infinity;
  };
  const [next] = [...drawing.querySelectorAll("a")].filter((link) => cost(link) < Infinity).sort((a, b) => cost(a) - cost(b));
  next?.focus();
  oneStop();
});

document.addEventListener("swapped", () => (showTip(), oneStop()));
oneStop();
