// Usage: node browser.js CHECK REPORT.html. Each check also fails on any request or page error.
const assert = require("node:assert/strict");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const ids = (page) => page.locator("summary .id").allTextContents();
const focused = (page) => page.locator(":focus .id").textContent();
const press = async (page, ...keys) => {
  for (const key of keys) await page.keyboard.press(key);
};

const checks = {
  async filters(page) {
    assert.equal(await page.textContent("h1"), "new is better than old");
    assert.equal((await ids(page)).length, 10);
    await page.click(".filter:has-text('unstable')");
    assert.deepEqual(await ids(page), ["t7"]);
    await page.click(".filter:has-text('Won by new')");
    assert.equal((await ids(page)).length, 7);
    await page.fill("#search", "ANSWER 9921");
    assert.deepEqual(await ids(page), ["t1"]);
    await page.fill("#search", "t9");
    assert.equal(await page.textContent("#count"), "No task matches");
    await page.click(".filter:has-text('All')");
    assert.deepEqual(await ids(page), ["t9"]);
  },

  async keyboard(page) {
    await press(page, "j", "j", "ArrowDown", "k");
    assert.equal(await focused(page), "t1");
    await press(page, "Enter");
    await page.waitForSelector(".attempt");
    assert.deepEqual(await page.locator("pre mark").allTextContents(), ["9921", "9920", "9921", "9920"]);
    assert.match(await page.textContent(".reason"), /expected 9920, found 9921/);
    const [left, right] = await Promise.all([0, 1].map((n) => page.locator(".attempt").nth(n).boundingBox()));
    assert.ok(left.y === right.y && left.x < right.x);
    await press(page, "/", "t", "8", "Enter");
    assert.equal(await focused(page), "t8");
    await press(page, "/", "Escape", "Shift+Tab", "ArrowRight", "ArrowRight");
    assert.deepEqual(await ids(page), ["t7"]);
  },

  async inert(page) {
    for (const row of await page.locator("summary").all()) await row.click();
    await page.waitForSelector("details:last-child .attempt");
    assert.equal(await page.evaluate("window.hit"), undefined);
    assert.equal(await page.locator("img, a, script").count(), 2);
    assert.match(await page.textContent("h1"), /^<img src=x/);
    const replies = await page.locator("pre").allTextContents();
    assert.ok(replies.includes("</script><script>window.hit=1</script>"));
    assert.ok(replies.includes("a\\u{0}b\\u{202e}c"));
    await page.selectOption("#category", "=cmd()");
    assert.deepEqual(await ids(page), ["=cmd()"]);
  },

  async policy(page, faults) {
    const blocked = await page.evaluate(() => new Promise((resolve) => {
      const directives = [];
      document.addEventListener("securitypolicyviolation", (event) => {
        if (directives.push(event.effectiveDirective) === 3) resolve(directives.sort());
      });
      setTimeout(resolve, 20_000, directives);
      fetch("data:,x").catch(() => {});
      document.body.setAttribute("style", "color: red");
      try {
        document.body.innerHTML = "<b>markup</b>";
      } catch {}
    }));
    assert.deepEqual(blocked, ["connect-src", "require-trusted-types-for", "style-src-attr"]);
    faults.length = 0;
  },

  async phone(page) {
    await page.setViewportSize({ width: 340, height: 700 });
    await press(page, "j", "Enter");
    const backgrounds = new Set();
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      backgrounds.add(await page.evaluate("getComputedStyle(document.body).backgroundColor"));
      assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"));
    }
    assert.equal(backgrounds.size, 2);
  },

  async large(page) {
    assert.equal(await page.textContent("#count"), "Showing 30 of 10000");
    await page.click("#more");
    assert.equal((await ids(page)).length, 230);
    assert.equal(await focused(page), "t61");
    await page.fill("#search", "t9999");
    await press(page, "Enter", "Enter");
    assert.match(await page.textContent(".prompt"), /What is 10999/);
  },
};

async function main(name, file) {
  const executablePath = process.env.PI_EVAL_CHROMIUM;
  assert.ok(executablePath, "run this through scripts/browser.sh");
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  try {
    const [page, url, faults] = [await browser.newPage(), pathToFileURL(file).href, []];
    page.on("request", (request) => request.url() === url || faults.push(request.url()));
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error));
    await page.goto(url);
    await checks[name](page, faults);
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}

main(...process.argv.slice(2));
