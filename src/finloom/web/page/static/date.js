// The one date control. A gesture, such as a drag or a run of key presses, makes one entry in the history.
import { go, here } from "./navigation.js";

const DAY = 86_400_000;
const GESTURE = 1200; // ms of rest that end one
const LOOK = 30_000; // ms between looks for later rows
const [control, day, slider, latest] = ["date", "day", "slider", "latest"].map((id) => document.getElementById(id));
const number = (date) => Date.parse(date) / DAY;
let gesture; // the day that it started from
let resting;
let wanted;
let isBusy = false;

function showSlider() {
  slider.value = number(day.value);
  slider.setAttribute("aria-valuetext", day.value);
}

function show({ dataset, className, hidden }) {
  Object.assign(control, { className, hidden });
  Object.assign(control.dataset, dataset);
  if (hidden || wanted) return;
  Object.assign(slider, { min: number(dataset.first), max: number(dataset.last) });
  // Setting it would cut short a year that is being typed.
  if (day.value !== dataset.day && !(document.activeElement === day && gesture)) day.value = dataset.day;
  showSlider();
}

// One request at a time, always for the newest date: the page follows a drag as fast as the server can draw it.
async function move(date) {
  const isFirst = !gesture;
  gesture ??= control.dataset.day;
  clearTimeout(resting);
  resting = setTimeout(() => (gesture = null), GESTURE);
  // Moving forward, all that came since the start of the gesture is new.
  wanted = { as_of: date, since: date > gesture ? gesture : "", replace: wanted ? wanted.replace : !isFirst };
  if (isBusy) return;
  isBusy = true;
  while (wanted) {
    const { replace, ...dates } = wanted;
    wanted = null;
    await go(here(dates), { replace });
  }
  isBusy = false;
}

slider.addEventListener("input", () => {
  day.value = new Date(slider.value * DAY).toISOString().slice(0, 10);
  showSlider();
  move(day.value);
});
day.addEventListener("input", () => day.validity.valid && (showSlider(), move(day.value)));
day.addEventListener("blur", () => day.validity.valid || (day.value = control.dataset.day));
latest.addEventListener("click", () => {
  gesture = wanted = null;
  go(here({ as_of: "", since: control.dataset.day < control.dataset.last ? control.dataset.day : "" }), { isStale: true });
});
addEventListener("popstate", () => (gesture = wanted = null));
document.addEventListener("swapped", ({ detail }) => show(detail.getElementById("date")));
show(control);

// While the latest is shown, say when an ingest has brought later rows. The page never changes under the reader.
let newest;
async function watch() {
  if (document.hidden || here({}).searchParams.has("as_of")) return;
  const { last } = await fetch("/api/span").then((response) => response.json(), () => ({}));
  if (newest !== undefined && last > (newest ?? "")) latest.classList.add("primary");
  if (last !== undefined) newest = last;
}
latest.addEventListener("click", () => latest.classList.remove("primary"));
setInterval(watch, LOOK);
watch();
