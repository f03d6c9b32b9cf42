// Loaded before an oracle's script, to say so if nothing but that script ended it.
const { realpathSync, writeSync } = require("node:fs");

const [root, exit] = [process.cwd(), process.exit];
const script = realpathSync(process.argv[1]).slice(root.length + 1);
let isEarly = false;
// Its children would inherit this file, and add to their output.
process.execArgv.length = 0;
process.exit = (...code) => {
  const caller = new Error().stack.split("\n").find((frame) => frame.includes(`${root}/`));
  isEarly = caller !== undefined && !caller.includes(`${root}/${script}:`);
  exit.apply(process, code);
};
process.on("exit", () => isEarly || writeSync(1, `\n${process.env.PI_EVAL_CLOSING}\n`));
