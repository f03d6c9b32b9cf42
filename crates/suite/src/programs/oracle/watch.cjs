// Loaded by every Node process, to log the start of an oracle's script and an end of its own making.
const { appendFileSync, readFileSync } = require("node:fs");
const { basename } = require("node:path");
const { isMainThread } = require("node:worker_threads");

const scripts = readFileSync(`${__dirname}/scripts`, "utf8").split("\n");
const log = (sign) => appendFileSync(`${__dirname}/log`, sign);
// Inline code with none of these words only prints, and its caller does the judging.
const judges = process.execArgv.some((word) => /assert|exit|throw/.test(word));
const isWatched = judges || scripts.includes(basename(process.argv[1] ?? "-"));

if (isWatched && isMainThread) {
  const [root, exit] = [`${process.env.PI_EVAL_COPY}/`, process.exit];
  let isEarly = false;
  process.exit = (...code) => {
    const caller = new Error().stack.split("\n").find((frame) => frame.includes(root));
    isEarly = caller !== undefined && !scripts.includes(basename(caller).replace(/:\d+:\d+\)?$/, ""));
    exit.apply(process, code);
  };
  log("+");
  process.on("exit", (status) => (isEarly && status === 0) || log("-"));
}
