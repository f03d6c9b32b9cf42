// Builds the grid of tasks. Text from users and models only ever becomes text nodes.
const FIRST_ROWS = 30;
const MORE_ROWS = 200;
const SIGNS = { pass: "✓", fail: "✕", missing: "–" };

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [rows, search, category, more] = ["rows", "search", "category", "more"].map(byId);
const tasks = data.tasks
  .map(([id, category, expected, prompt, groups, sides]) => (
    { id, category, expected, prompt, groups, sides, rank: Math.min(...groups) }
  ))
  .sort((a, b) => a.rank - b.rank);
let matching = [];

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child != null));
  return node;
}

function sideName(side) {
  const [letter, name] = data.sides[side];
  return element("span", "", element("span", `letter side-${side % 6}`, letter), " ", name);
}

function sign(state) {
  const node = element("span", `cell ${state}`, SIGNS[state]);
  return Object.assign(node, { role: "img", ariaLabel: state, title: state });
}

function marks(attempts) {
  const answers = new Set(attempts.map(([, extracted, , reply]) => extracted ?? reply?.slice(0, 80)).filter(Boolean));
  const signs = attempts.map(([state]) => sign(state));
  return element("span", "marks", ...signs, element("q", "", [...answers].join(" | ")));
}

function row(task) {
  const tags = task.groups.map((index) => data.groups[index])
    .map(({ label, style }) => element("span", `tag ${style}`, label));
  const summary = element("summary", "row", element("span", "id", task.id),
    element("span", "", ...tags), element("span", "sides", ...task.sides.map(marks)));
  const details = element("details", "", summary);
  details.addEventListener("toggle", () => open(details, task), { once: true });
  return details;
}

function open(details, task) {
  const facts = [["Expected", task.expected], ["Category", task.category]]
    .filter(([, value]) => value != null)
    .flatMap(([name, value]) => [element("span", "quiet", `${name} `), element("b", "", value), "\u2003"]);
  const prompt = task.prompt == null
    ? element("p", "quiet", "To keep this file small, this task's prompt and replies are left out.")
    : element("p", "prompt", task.prompt);
  const body = element("div", "task", prompt, element("p", "", ...facts));
  const reps = Math.max(...task.sides.map((attempts) => attempts.length));
  for (let rep = 0; rep < reps; rep++) {
    const cards = task.sides.map((attempts, side) => attempt(attempts[rep], side, rep));
    body.append(element("div", "repetition", ...cards));
  }
  details.append(body);
  for (const mark of body.querySelectorAll("pre mark")) {
    mark.parentNode.scrollTop = mark.offsetTop - mark.parentNode.clientHeight / 2;
  }
}

function attempt(cell, side, rep) {
  if (!cell) return element("div", "");
  const [state, extracted, reason, reply, facts] = cell;
  const about = element("span", "quiet", [`#${rep + 1}`, facts].filter(Boolean).join(" · "));
  const said = reply ? element("pre", "", ...marked(reply, extracted)) : null;
  const unseen = extracted && !said?.querySelector("mark");
  const answer = unseen ? element("p", "", "Extracted: ", element("mark", "", extracted)) : null;
  return element("article", "attempt", element("p", "", sideName(side), about), said, answer,
    element("p", "reason", sign(state), " ", reason));
}

/** Marks the last place where the answer stands as a whole word or number. */
function marked(reply, answer) {
  if (!answer) return [reply];
  const literal = answer.replace(/…$/, "").replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const whole = new RegExp(`(?<![a-zA-Z\\d]|\\d[.,])${literal}(?![a-zA-Z\\d]|[.,]\\d)`, "g");
  const found = [...reply.matchAll(whole)].at(-1);
  if (!found) return [reply];
  const end = found.index + found[0].length;
  return [reply.slice(0, found.index), element("mark", "", found[0]), reply.slice(end)];
}

function searchable(task) {
  const said = task.sides.flat().flatMap(([, ...texts]) => texts.slice(0, 3));
  return task.text ??= [task.id, task.category, task.expected, task.prompt, ...said].join("\n").toLowerCase();
}

function show(count) {
  rows.append(...matching.slice(rows.childElementCount, rows.childElementCount + count).map(row));
  more.hidden = rows.childElementCount === matching.length;
  byId("count").textContent = matching.length
    ? `Showing ${rows.childElementCount} of ${matching.length}`
    : "No task matches";
}

function refilter() {
  const group = Number(document.querySelector("#filters :checked").value);
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  matching = tasks.filter((task) => (group < 0 || task.groups.includes(group))
    && (!category.value || task.category === category.value)
    && words.every((word) => searchable(task).includes(word)));
  rows.replaceChildren();
  show(FIRST_ROWS);
}

function addFilter(label, group, count) {
  const input = Object.assign(element("input"), { type: "radio", name: "group", value: group, checked: group < 0 });
  const text = element("span", "", label, element("small", "", count));
  if (count > 0) byId("filters").append(element("label", "filter", input, text));
}

function move(step) {
  const current = document.activeElement.closest("details");
  if (step > 0 && current === rows.lastChild) show(MORE_ROWS);
  const next = current ? current[step > 0 ? "nextSibling" : "previousSibling"] : rows.firstChild;
  next?.firstChild.focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.target === category) return;
  const arrows = { ArrowDown: () => move(1), ArrowUp: () => move(-1) };
  const keys = event.target === search
    ? { Enter: arrows.ArrowDown, ArrowDown: arrows.ArrowDown }
    : { "/": () => search.focus(), j: arrows.ArrowDown, k: arrows.ArrowUp, ...(event.target.matches("summary") && arrows) };
  if (Object.hasOwn(keys, event.key)) {
    event.preventDefault();
    keys[event.key]();
  }
}

addFilter("All", -1, tasks.length);
data.groups.forEach(({ label }, group) => {
  addFilter(label, group, tasks.filter((task) => task.groups.includes(group)).length);
});
const categories = [...new Set(tasks.map((task) => task.category).filter(Boolean))].sort();
categories.forEach((name) => category.add(new Option(name, name)));
category.hidden = categories.length < 2;
byId("heading").append(element("span", "", "task"), element("span", "", "result"),
  element("div", "sides", ...data.sides.map((_, side) => sideName(side))));

document.querySelector(".controls").addEventListener("input", refilter);
document.addEventListener("keydown", onKey);
more.addEventListener("click", () => {
  const last = rows.lastChild;
  show(MORE_ROWS);
  last.nextSibling.firstChild.focus();
});
refilter();
