// Lists the tasks. What is listed follows from `view`, which the address holds.
const FIRST_ROWS = 30;
const MORE_ROWS = 200;
const PRINTED_ROWS = 1000;
const FIELDS = ["show", "category", "search", "task"];

const [rows, search, category, earlier, more] = ["rows", "search", "category", "earlier", "more"].map(byId);
const tasks = data.tasks
  .map(([id, category, expected, prompt, groups, sides, isWhole, grading, pictures]) => (
    { id, category, expected, prompt, groups, sides, isWhole, grading, pictures }
  ))
  .sort((a, b) => a.groups[0] - b.groups[0]);
const categories = [...new Set(tasks.map((task) => task.category).filter(Boolean))].sort();
const filters = new Map();
let view = {};
let matching = [];
/** The place in `matching` of the first row. */
let first = 0;
let isTyping = false;

function address(view) {
  return `#${new URLSearchParams(FIELDS.filter((field) => view[field]).map((field) => [field, view[field]]))}`;
}

/** A word that is being typed is one step back, not one for each letter. */
function remember(change) {
  const isSameStep = isTyping && "search" in change;
  isTyping = "search" in change;
  view = { ...view, ...change };
  history[isSameStep ? "replaceState" : "pushState"](null, "", address(view));
}

function row(task) {
  const details = element("details", "", summary(task));
  const draw = () => details.childElementCount > 1 || fill(details, task, address({ ...view, task: task.id }));
  details.addEventListener("toggle", () => {
    draw();
    if (details.isConnected && details.open !== (view.task === task.id)) remember({ task: details.open ? task.id : "" });
  });
  details.open = view.task === task.id;
  return details;
}

function holds(task, word) {
  const has = (text) => text != null && word.test(text);
  return [task.id, task.category, task.expected, task.prompt].some(has)
    || task.sides.some((attempts) => attempts.some(([, extracted, reason, reply, , , steps]) => (
      has(extracted) || has(reason) || has(reply) || steps.some((step) => step.some(has))
    )));
}

function tally(keys) {
  return keys.reduce((counts, key) => counts.set(key, (counts.get(key) ?? 0) + 1), new Map());
}

function tellCount() {
  const drawn = rows.childElementCount;
  earlier.hidden = first === 0;
  more.hidden = first + drawn === matching.length;
  byId("count").textContent = drawn ? `Showing ${drawn.toLocaleString("en")} of ${counted(matching.length, "task")}` : "No task matches";
}

function extend(count) {
  const end = first + rows.childElementCount;
  rows.append(...matching.slice(end, end + count).map(row));
  tellCount();
}

function extendBack(count) {
  const end = first;
  first = Math.max(0, end - count);
  rows.prepend(...matching.slice(first, end).map(row));
  tellCount();
}

/** Each count is what choosing that filter would list. */
function list() {
  const words = view.search.split(/\s+/).filter(Boolean).map((word) => new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i"));
  const inGroup = (task) => !view.show || task.groups.includes(Number(view.show));
  const inCategory = (task) => !view.category || task.category === view.category;
  const found = tasks.filter((task) => words.every((word) => holds(task, word)));
  const [ofCategory, ofGroup] = [inCategory, inGroup].map((test) => found.filter(test));
  matching = ofCategory.filter(inGroup);

  const byGroup = tally(ofCategory.flatMap((task) => task.groups));
  filters.forEach(({ count }, group) => { count.textContent = group ? byGroup.get(Number(group)) ?? 0 : ofCategory.length; });
  const byCategory = tally(ofGroup.map((task) => task.category));
  categories.forEach((name, at) => { category.options[at + 1].text = `${name} (${byCategory.get(name) ?? 0})`; });

  const partial = tasks.filter((task) => !task.isWhole && inGroup(task) && inCategory(task)).length;
  const linked = matching.findIndex((task) => task.id === view.task);
  byId("about").textContent = [
    data.groups[view.show]?.meaning,
    partial && `This file leaves out some or all of the text of ${counted(partial, "task")} here${words.length ? ", so the search may miss them" : ""}. --format jsonl has all of it.`,
    view.task && linked < 0 && `No task here is called ${view.task}.`,
  ].filter(Boolean).join(" ");

  first = linked < FIRST_ROWS ? 0 : linked;
  rows.replaceChildren();
  extend(FIRST_ROWS);
}

function refilter(change) {
  remember({ ...change, task: "" });
  list();
}

/** Sets the controls and the list from the address, after a link, a reload or Back. */
function restore() {
  const params = new URLSearchParams(location.hash.slice(1));
  view = Object.fromEntries(FIELDS.map((field) => [field, params.get(field) ?? ""]));
  if (!filters.has(view.show)) view.show = "";
  if (!categories.includes(view.category)) view.category = "";
  filters.get(view.show).input.checked = true;
  [category.value, search.value, isTyping] = [view.category, view.search, false];
  list();
  const open = rows.querySelector("[open] > summary");
  if (Object.values(view).some(Boolean)) (open ?? byId("tasks")).scrollIntoView();
  open?.focus();
}

function addFilter(group, label) {
  const input = Object.assign(element("input"), { type: "radio", name: "group", autocomplete: "off" });
  const count = element("small");
  input.addEventListener("input", () => refilter({ show: group }));
  filters.set(group, { input, count });
  byId("filters").append(element("label", "filter", input, element("span", "", label, " ", count)));
}

function move(step) {
  const current = document.activeElement.closest("#rows > details");
  if (current === rows.lastChild && step > 0) extend(MORE_ROWS);
  if (current === rows.firstChild && step < 0) extendBack(MORE_ROWS);
  const next = current ? current[step > 0 ? "nextSibling" : "previousSibling"] : rows.firstChild;
  next?.firstChild.focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.target === category) return;
  const arrows = { ArrowDown: () => move(1), ArrowUp: () => move(-1) };
  const keys = event.target === search
    ? { Enter: arrows.ArrowDown, ArrowDown: arrows.ArrowDown }
    : { "/": () => search.focus(), j: arrows.ArrowDown, k: arrows.ArrowUp, ...(event.target.matches(".row") && arrows) };
  if (Object.hasOwn(keys, event.key)) {
    event.preventDefault();
    keys[event.key]();
  }
}

/** Paper has no buttons, so it gets the rows and the folded text, and is told of the filters. */
function unfold() {
  extend(Math.max(0, PRINTED_ROWS - rows.childElementCount));
  extendBack(Math.max(0, PRINTED_ROWS - rows.childElementCount));
  rows.querySelectorAll(".task details").forEach((details) => { details.open = true; });
  const chosen = [data.groups[view.show]?.label, view.category, view.search && `"${view.search}"`].filter(Boolean);
  byId("chosen").textContent = chosen.length ? `Only these tasks: ${chosen.join(", ")}` : "";
}

const used = new Set(tasks.flatMap((task) => task.groups));
addFilter("", "All");
data.groups.forEach(({ label }, group) => used.has(group) && addFilter(String(group), label));
categories.forEach((name) => category.add(new Option(name, name)));
category.hidden = categories.length < 2;
byId("heading").append(element("span", "", "Task"), element("span", "", "Result"),
  element("div", "sides", ...data.sides.map((_, side) => sideName(side))));
const states = new Set(tasks.flatMap((task) => task.sides.flatMap((attempts) => (
  attempts.map(([state]) => state).concat(attempts.length < data.reps ? "unrun" : [])
))));
byId("key").append(...Object.keys(SIGNS).filter((state) => states.has(state))
  .map((state) => element("span", "", element("span", `cell ${state}`, SIGNS[state]), ` ${MEANINGS[state]}`)));

search.addEventListener("input", () => refilter({ search: search.value }));
category.addEventListener("input", () => refilter({ category: category.value }));
more.addEventListener("click", () => {
  rows.lastChild.firstChild.focus();
  move(1);
});
earlier.addEventListener("click", () => {
  rows.firstChild.firstChild.focus();
  move(-1);
});
document.querySelectorAll("nav a").forEach((link) => link.addEventListener("click", () => byId("tasks").focus()));
document.addEventListener("keydown", onKey);
addEventListener("popstate", restore);
addEventListener("beforeprint", unfold);
matchMedia("print").addEventListener("change", (event) => event.matches && unfold());
restore();
