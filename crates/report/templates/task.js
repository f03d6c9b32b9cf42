// Draws one task. Text from users and models only ever becomes text nodes.
const SIGNS = { pass: "✓", fail: "✕", missing: "–", unrun: "" };
const MEANINGS = { pass: "passed", fail: "failed", missing: "no grade", unrun: "not run" };
/** A transcript with more steps than this starts folded. */
const UNFOLDED_STEPS = 6;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child != null));
  return node;
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** A box of text that may scroll, and so must take the keyboard. */
function passage(className, ...children) {
  return Object.assign(element("pre", className, ...children), { tabIndex: 0, dir: "auto" });
}

function sideName(side) {
  const [letter, name] = data.sides[side];
  return element("span", "", element("span", `letter side-${side % 6}`, letter), " ", name);
}

function sign(state) {
  const meaning = MEANINGS[state];
  return Object.assign(element("span", `cell ${state}`, SIGNS[state]), { role: "img", ariaLabel: meaning, title: meaning });
}

function marks(attempts, side) {
  const answers = new Set(attempts.map(([, extracted, , reply]) => extracted ?? reply?.slice(0, 80)).filter(Boolean));
  const signs = Array.from({ length: data.reps }, (_, rep) => sign(attempts[rep]?.[0] ?? "unrun"));
  const whose = data.sides.length > 1 ? element("span", "whose", sideName(side)) : null;
  return element("span", "marks", whose, ...signs, element("q", "", [...answers].join(" | ")));
}

function summary(task) {
  const { label, style } = data.groups[task.groups[0]];
  return element("summary", "row", element("span", "id", task.id), element("span", `tag ${style}`, label),
    element("span", "sides", ...task.sides.map(marks)));
}

/** Shows `code` between backticks as code. */
function prose(text) {
  return text.split("`").map((piece, at) => (at % 2 ? element("code", "", piece) : piece));
}

function grading([grader, settings]) {
  const [name, rule] = data.graders[grader];
  const [first, ...rest] = rule.split(/(?<=\.) (?=[A-Z`])/);
  const shown = settings.map(([field, value]) => element("div", "setting", element("code", "", field), passage("", value)));
  const more = element("p", "quiet", ...prose([...rest, `The grader is \`${name}\`.`].join(" ")));
  return element("div", "", element("p", "", ...prose(first)), more, ...shown);
}

function picture(source, at) {
  if (!source) return element("p", "quiet", `Picture ${at + 1} is left out of this file.`);
  return Object.assign(element("img"), { src: source, alt: `Picture ${at + 1} of the prompt` });
}

function facts(task) {
  const prompt = task.prompt == null
    ? element("p", "quiet", "To keep this file small, the prompt and replies are left out. --format jsonl has them.")
    : element("div", "", passage("prompt", task.prompt), ...task.pictures.map(picture));
  const known = [
    ["Prompt", prompt],
    ["Expected", task.expected && element("b", "expected", task.expected)],
    ["Passes if", task.grading && grading(task.grading)],
    ["Category", task.category],
  ].filter(([, value]) => value);
  return element("dl", "", ...known.flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]));
}

function transcript(steps) {
  const step = ([label, text]) => element("li", "", element("b", "", label), text ? passage("", text) : null);
  const node = element("details", "transcript", element("summary", "", "What led to the reply"),
    element("ol", "", ...steps.map(step)));
  return Object.assign(node, { open: steps.length <= UNFOLDED_STEPS });
}

function attempt(cell, side, rep) {
  const title = (facts) => element("p", "", sideName(side), element("span", "quiet", [`try ${rep + 1}`, facts].filter(Boolean).join(" · ")));
  if (!cell) return element("div", "attempt absent", title("not run"));
  const [state, extracted, reason, reply, facts, at, steps] = cell;
  const pieces = at ? [reply.slice(0, at[0]), element("mark", "", reply.slice(...at)), reply.slice(at[1])] : [reply];
  const readAs = extracted && extracted !== pieces[1]?.textContent ? element("p", "", "Read as ", element("code", "", extracted)) : null;
  return element("div", "attempt", title(facts), steps.length ? transcript(steps) : null,
    reply ? passage("reply", ...pieces) : null, readAs, element("p", "reason", sign(state), " ", reason));
}

function fill(details, task, href) {
  const link = Object.assign(element("a", "link", "Link to this task"), { href });
  const body = element("div", "task", facts(task));
  const reps = Math.max(...task.sides.map((attempts) => attempts.length));
  for (let rep = 0; rep < reps; rep++) {
    body.append(element("div", "repetition", ...task.sides.map((attempts, side) => attempt(attempts[rep], side, rep))));
  }
  body.append(...(reps ? [] : [element("p", "", "This task was not run.")]), link);
  details.append(body);
  for (const mark of body.querySelectorAll(".reply mark")) {
    mark.parentNode.scrollTop = mark.offsetTop - mark.parentNode.clientHeight / 2;
  }
}
