// Times pages in Chromium: scripts/browser.sh node tests/reports/browser/timings.js REPORT.html...
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const RUNS = 5;

/** Milliseconds until the next frame is drawn: from the start of loading, and from each change of filter. */
async function measure() {
  const drawn = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))));
  const timed = async (change) => {
    const start = performance.now();
    change();
    return await drawn() - start;
  };
  const search = (words) => timed(() => {
    Object.assign(document.getElementById("search"), { value: words }).dispatchEvent(new Event("input", { bubbles: true }));
  });
  return {
    open: await drawn(),
    filter: await timed(() => document.querySelectorAll("#filters input")[1].click()),
    all: await timed(() => document.querySelector("#filters input").click()),
    "search, no match": await search("nowhere"),
    "search, two words": await search("answer 99"),
  };
}

async function main(files) {
  const browser = await chromium.launch({ executablePath: process.env.PI_EVAL_CHROMIUM, args: ["--disable-gpu"] });
  const runs = files.map(() => []);
  for (let run = 0; run < RUNS; run++) {
    for (const [at, file] of files.entries()) {
      const page = await browser.newPage();
      await page.goto(pathToFileURL(file).href);
      runs[at].push(await page.evaluate(measure));
      await page.close();
    }
  }
  const median = (times) => Math.round(times.sort((a, b) => a - b)[RUNS >> 1]);
  files.forEach((file, at) => {
    console.log(`${file}: ${Object.keys(runs[at][0]).map((step) => `${step} ${median(runs[at].map((run) => run[step]))} ms`).join("; ")}`);
  });
  await browser.close();
}

main(process.argv.slice(2));
