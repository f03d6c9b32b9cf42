// One check for each kind of page, and for each thing that a reader does. Tasks are reached by keyboard.
const assert = require("node:assert/strict");
const { assertOpensWith, assertReadable } = require("./readable.js");

/** These do not depend on the view, and leave the page in no state to be read. */
const ONCE = ["policy", "large", "guards", "keyboard"];

const texts = (page, selector) => page.locator(selector).allTextContents();
const ids = (page) => texts(page, "summary .id");
const focused = (page) => page.locator(":focus .id").textContent();
const press = async (page, ...keys) => {
  for (const key of keys) await page.keyboard.press(key);
};
const choose = (page, label) => page.locator(`.filter:has-text('${label}') input`).press("Space");
const controls = (page) => page.evaluate(() => [
  document.querySelector("#filters :checked + span").firstChild.textContent,
  ...["category", "search"].map((id) => document.getElementById(id).value),
]);

async function open(page, id) {
  await page.locator("summary.row", { has: page.getByText(id, { exact: true }) }).first().press("Enter");
  await page.waitForURL((url) => new URLSearchParams(url.hash.slice(1)).get("task") === id);
}

const checks = {
  async comparison(page) {
    await assertOpensWith(page, /^new is better than old$/m, /25 points ahead/, /95% sure/, /1 time in/,
      /\$0\.048 vs \$0\.016 for 80 replies each/, /use new, if that gain is worth 3\.00x the cost/);
    assert.deepEqual(await texts(page, ".diff mark"), ["brief.", "exact, and show the sum."]);
    await page.locator("nav a").first().press("Enter");
    assert.equal((await ids(page)).length, 10);
    await open(page, "t0");
  },

  async debate(page) {
    assert.deepEqual((await texts(page, "h2")).slice(0, 4), ["Conclusion", "Who conceded what", "Confidence by round", "Round 1"]);
    await assertOpensWith(page, /price road use/, /Written by the moderator, chair/);
    assert.equal(await page.textContent("blockquote"), "A charge works where there are buses.");
    assert.deepEqual(await texts(page, ".legend li"), [" pro 0.9 → 0.7", " con 0.2 → 0.4"]);
    assert.match((await texts(page, ".post.side-1 td"))[0], /<b>Traffic<\/b> does fall/);
    assert.match(await page.textContent(".post.side-0 .good"), /verified in study.txt: traffic fell by a fifth/);
    assert.match(await page.textContent(".post.side-1 .bad"), /not found in the sources: every shop went bust/);
  },

  async ranking(page) {
    await assertOpensWith(page, /best of 3 configs is dear or cheap/, /cheap is the cheapest that could be best/, /use cheap, if/);
    assert.deepEqual(await texts(page, ".dot.hollow text"), ["A"]);
    assert.deepEqual(await texts(page, ".dot:has(.note) text"), ["C", "cheapest that could be best"]);
    await choose(page, "weak is behind");
    assert.equal((await ids(page)).length, 12);
  },

  async gate(page) {
    await assertOpensWith(page, /Found\nold is worse than new/, /Next\nLook at the tasks that it lost/);
    assert.equal(await page.textContent("h1"), "Gate failed");
  },

  async frugal(page) {
    await assertOpensWith(page, /at the first try/, /Not run\nlater tries/);
    await choose(page, "Cut short");
    assert.deepEqual(await ids(page), ["t7", "t8", "t9"]);
    assert.ok(await page.locator("summary").last().getByLabel("not run").count() > 0);
    await open(page, "t9");
  },

  async stopped(page) {
    await assertOpensWith(page, /on 11 of 200 tasks \(the rest were not run\)/, /Not run\n189 of 200 tasks/);
    await choose(page, "Not run");
    assert.equal(await page.textContent("#count"), "Showing 30 of 189 tasks");
    assert.equal(await page.locator("summary .cell:not(.unrun)").count(), 0);
  },

  async run(page) {
    await assertOpensWith(page, /old: 4 of 19 passed/, /95% sure/, /get the missing replies/);
  },

  async task(page) {
    for (const id of ["sum", "picture"]) await open(page, id);
    assert.match(await page.textContent(".task dl"), /Expected42Passes ifThe answer is the number.*tol0\.5/s);
    const before = await page.locator(".reply mark").evaluateAll((marks) => marks.map((mark) => mark.previousSibling.textContent));
    assert.deepEqual(before.slice(0, 1), ["🙂\\u{7}\nThe answer is "]);
    assert.deepEqual((await texts(page, ".reply mark")).slice(0, 1), ["41"]);
    assert.equal(await page.locator(".task img").evaluate((image) => image.decode().then(() => image.naturalWidth)), 1);
    assert.deepEqual(await texts(page, "th[scope=row]:text-matches('^(city|year)$') + td"), ["100.0%", "0.0%"]);
  },

  async transcript(page) {
    await open(page, "t0");
    assert.deepEqual(await texts(page, ".transcript b"), ["model", "called add", "add returned", "called run", "run failed"]);
    assert.match(await page.textContent(".transcript"), /characters left out/);
    assert.match(await page.textContent("#about"), /leaves out some or all of the text of 1 task/);
    await page.fill("#search", "let me add");
    assert.equal((await ids(page)).length, 4);
    await open(page, "t0");
  },

  async matrix(page) {
    assert.ok((await page.locator(".matrix tbody th").first().boundingBox()).height < 40);
    assert.equal(await page.locator(".matrix td.good").count(), 12);
    assert.deepEqual(await texts(page, ".matrix td.bad:not(.heat-0)"), Array(12).fill("1"));
  },

  async links(page) {
    await choose(page, "Both passed");
    await page.selectOption("#category", "subject-40");
    await page.locator("#search").pressSequentially("answer is");
    await open(page, "t80");
    const link = await page.locator("a.link").evaluate((link) => link.href);
    const assertShared = async () => {
      assert.deepEqual(await controls(page), ["Both passed", "subject-40", "answer is"]);
      assert.deepEqual(await texts(page, "[open] > summary .id"), ["t80"]);
      assert.equal(await focused(page), "t80");
    };
    await page.reload();
    await assertShared();
    for (const [expected, count] of [[["Both passed", "subject-40", "answer is"], 1], [["Both passed", "subject-40", ""], 1], [["Both passed", "", ""], 57], [["All", "", ""], 114]]) {
      await page.goBack();
      assert.deepEqual(await controls(page), expected);
      assert.match(await page.textContent("#count"), new RegExp(` of ${count} task`));
      assert.equal(await page.locator("#rows > [open]").count(), 0);
    }
    await page.goto("about:blank");
    await page.goto(link);
    await assertShared();
    await page.goto(`${link.split("#")[0]}#task=gone&show=99&category=x`);
    assert.deepEqual([await controls(page), await page.textContent("#about")], [["All", "", ""], "No task here is called gone."]);
    await page.goto(`${link.split("#")[0]}#task=t112`);
    assert.equal(await focused(page), "t112");
    await press(page, "k");
    assert.equal(await focused(page), "t110");
    await choose(page, "Won by a");
  },

  async categories(page) {
    assert.equal(await page.locator("th:has-text('subject-')").count(), 57);
    await page.fill("#search", "SUBJECT-5");
    assert.deepEqual(await texts(page, ".filter span"), ["All 14", "Won by a 7", "Both passed 7"]);
    await choose(page, "Won by a");
    assert.deepEqual((await texts(page, "option")).slice(50, 52), ["subject-49 (0)", "subject-50 (1)"]);
    await page.selectOption("#category", "subject-49");
    assert.deepEqual([await page.textContent(".filter span"), await page.textContent("#count")], ["All 0", "No task matches"]);
    await page.goBack();
  },

  async history(page) {
    await assertOpensWith(page, /latest run of app is worse/, /model from good to weak; the system prompt/, /look at 10 tasks/);
    assert.deepEqual(await page.locator(".plot").first().locator(".dot").evaluateAll((dots) => dots.map((dot) => dot.matches(".bad"))),
      [false, false, true]);
    assert.equal(await page.locator("section:has(h2:has-text('started to fail')) tbody tr").count(), 10);
  },

  async failure(page) {
    await assertOpensWith(page, /`none` names no config/, /remedy: give a name/);
  },

  async keyboard(page) {
    await press(page, "j", "j", "ArrowDown", "k");
    assert.equal(await focused(page), "t1");
    await press(page, "Enter");
    await page.waitForSelector(".attempt");
    assert.deepEqual(await texts(page, "pre mark"), ["9921", "9920", "9921", "9920"]);
    assert.match(await page.textContent(".reason"), /expected 9920, found 9921/);
    const [left, right] = await Promise.all([0, 1].map((n) => page.locator(".attempt").nth(n).boundingBox()));
    assert.ok(left.y === right.y && left.x < right.x);
    const stops = [];
    for (let stop = 0; stop < 7; stop++) {
      await press(page, "Tab");
      stops.push(await page.evaluate("document.activeElement.className || document.activeElement.localName"));
    }
    assert.deepEqual(stops, ["prompt", "reply", "reply", "reply", "reply", "link", "row"]);
    await press(page, "/", "t", "8", "Enter");
    assert.equal(await focused(page), "t8");
    await press(page, "/", "Escape", "Shift+Tab", "ArrowRight", "ArrowRight");
    assert.deepEqual(await ids(page), ["t7"]);
  },

  async inert(page) {
    for (const row of await page.locator("summary.row").all()) await row.press("Enter");
    await page.waitForSelector("#rows > :last-child .attempt");
    assert.equal(await page.evaluate("window.hit"), undefined);
    assert.equal(await page.locator("img, a:not([href^='#']), script").count(), 2);
    assert.match(await page.textContent("h1"), /^<img src=x/);
    const replies = await texts(page, ".reply");
    assert.ok(replies.includes("</script><script>window.hit=1</script>"));
    assert.ok(replies.includes("a\\u{0}b\\u{202e}c"));
    await page.selectOption("#category", "<img src=x onerror=hit=1>");
    await page.fill("#search", "<img (");
    await page.reload();
    assert.deepEqual(await controls(page), ["All", "<img src=x onerror=hit=1>", "<img ("]);
    await page.fill("#search", "");
    await open(page, "<img src=x onerror=hit=1>");
    assert.equal(await page.locator("img").count(), 0);
  },

  async policy(page, faults) {
    const blocked = await page.evaluate(() => new Promise((resolve) => {
      const directives = [];
      document.addEventListener("securitypolicyviolation", (event) => {
        if (directives.push(event.effectiveDirective) === 4) resolve(directives.sort());
      });
      setTimeout(resolve, 20_000, directives);
      fetch("data:,x").catch(() => {});
      new Image().src = location.href;
      document.body.setAttribute("style", "color: red");
      try {
        document.body.innerHTML = "<b>markup</b>";
      } catch {}
    }));
    assert.deepEqual(blocked, ["connect-src", "img-src", "require-trusted-types-for", "style-src-attr"]);
    faults.length = 0;
  },

  async guards(page) {
    await page.evaluate("document.querySelector('h1').style.width = '2000px'");
    await assert.rejects(assertReadable(page), /cut off/);
    await page.evaluate("Object.assign(document.querySelector('h1').style, { width: '', color: '#ddd' })");
    await assert.rejects(assertReadable(page), /axe/);
    await page.evaluate("document.querySelector('h1').append(' (p = 0.01)')");
    await assert.rejects(assertOpensWith(page));
  },

  async large(page) {
    assert.equal(await page.textContent("#count"), "Showing 30 of 12,000 tasks");
    await page.click("#more");
    assert.equal((await ids(page)).length, 230);
    assert.equal(await focused(page), "t61");
    await page.fill("#search", "t9999");
    await press(page, "Enter", "Enter");
    assert.match(await page.textContent(".prompt"), /What is 10999/);
    assert.match(await page.textContent("#about"), /text of 2,000 tasks here, so the search may miss them/);
    await page.fill("#search", "");
    await page.pdf();
    assert.equal(await page.textContent("#count"), "Showing 1,000 of 12,000 tasks");
  },
};

module.exports = { checks, ONCE };
