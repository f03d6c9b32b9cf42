// What every page owes its reader.
const assert = require("node:assert/strict");
const axe = require("axe-core");

const JARGON = /\bp [=<]|unstable|noise floor|informative|interval|sign test|significan|pass[@^]|Holm/i;

/** The elements that run off the page or cut their contents. On a screen, a box of text may scroll down. */
function clipped() {
  const isPrinted = matchMedia("print").matches;
  const mayCut = isPrinted ? ".whose, .whose *" : ".whose, .whose *, q, input, select";
  const isCut = (node) => node.getBoundingClientRect().right > innerWidth + 1
    || getComputedStyle(node).overflow !== "visible"
      && (node.scrollWidth > node.clientWidth + 1 || isPrinted && node.scrollHeight > node.clientHeight + 1);
  const shown = [...document.querySelectorAll("main *")].filter((node) => node.checkVisibility() && !node.matches(mayCut));
  return shown.filter(isCut).map((node) => node.outerHTML.slice(0, 120));
}

async function assertReadable(page) {
  assert.deepEqual(await page.evaluate(clipped), [], "cut off");
  if (!await page.evaluate("'axe' in window")) await page.evaluate(axe.source);
  const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })");
  assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`), [], "axe");
}

/** The text that needs no scrolling holds each of `patterns`, and no term of statistics. */
async function assertOpensWith(page, ...patterns) {
  const text = await page.evaluate(() => {
    const leaves = document.querySelectorAll("h1, h2, h3, p, dt, dd, th, td, li, figcaption, a");
    const isSeen = (node) => node.checkVisibility() && node.getBoundingClientRect().bottom <= innerHeight;
    return [...leaves].filter(isSeen).map((node) => node.textContent).join("\n");
  });
  assert.doesNotMatch(text, JARGON);
  patterns.forEach((pattern) => assert.match(text, pattern));
}

module.exports = { assertOpensWith, assertReadable };
