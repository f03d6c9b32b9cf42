// Usage: node main.js CHECK REPORT.html. The check runs in each view, and the page must then be readable on the
// screen and on paper. Any request or page error fails it. $PI_EVAL_SCREENSHOTS names a folder for pictures.
const assert = require("node:assert/strict");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");
const { checks, ONCE } = require("./checks.js");
const { assertReadable } = require("./readable.js");

const VIEWS = [[1440, 900, "light"], [375, 740, "dark"], [1440, 900, "dark"], [375, 740, "light"]];

async function visit(browser, name, url, [width, height, colorScheme]) {
  const [page, faults] = [await browser.newPage({ viewport: { width, height }, colorScheme }), []];
  const picture = (suffix) => process.env.PI_EVAL_SCREENSHOTS
    && page.screenshot({ path: `${process.env.PI_EVAL_SCREENSHOTS}/${name}-${width}-${suffix}.png`, fullPage: true });
  const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  page.on("request", (request) => request.url().startsWith(url) || request.url().startsWith("data:") || faults.push(request.url()));
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error));
  await page.goto(url);
  await checks[name](page, faults);
  if (!ONCE.includes(name)) {
    await picture(colorScheme);
    await assertReadable(page);
    assert.equal(await background(), colorScheme === "dark" ? "rgb(18, 20, 23)" : "rgb(246, 246, 244)");
  }
  if (!ONCE.includes(name) && colorScheme === "dark" && width > 1000) {
    // The width of an A4 sheet within its margins.
    await page.setViewportSize({ width: 718, height });
    await page.emulateMedia({ media: "print" });
    await page.locator(".task details:not([open])").first().waitFor({ state: "detached" });
    await picture("print");
    await assertReadable(page);
    assert.equal(await background(), "rgb(255, 255, 255)");
  }
  assert.deepEqual(faults, []);
  await page.close();
}

async function main(name, file) {
  const executablePath = process.env.PI_EVAL_CHROMIUM;
  assert.ok(executablePath, "run this through scripts/browser.sh");
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  try {
    for (const view of ONCE.includes(name) ? VIEWS.slice(0, 1) : VIEWS) await visit(browser, name, pathToFileURL(file).href, view);
  } finally {
    await browser.close();
  }
}

main(...process.argv.slice(2));
