//! Follows `docs/guide.md` as a reader would, in an empty folder.
//!
//! The words after a block's opening fence say what to do with it:
//!
//! - `console`: run each `$` line, and expect the lines below it, where `...` stands for any lines.
//!   A command must succeed, unless `echo $?` follows it.
//! - `diff FILE`: make that edit.
//! - `toml hosted` and `toml local`: the lines that a reader may put in the stand-in's place.
//! - `LANGUAGE FILE`: add the block to that file.

use std::fs;
use std::io::Write;

use serde_json::Value;

use crate::support::chat::{self, Chat};
use crate::support::server::Server;
use crate::support::{Ran, Scratch};
use crate::{ROOT, shell_command};

const WORKFLOW: &str = ".github/workflows/eval.yml";
const STAND_IN: &str = r#"backend = "command"
command = ["awk", "-f", "model.awk"]
inputs = ["model.awk"]
"#;

struct Block {
    language: String,
    name: String,
    text: String,
}

fn guide() -> Vec<Block> {
    let page = fs::read_to_string(format!("{ROOT}/docs/guide.md")).unwrap();
    let block = |fenced: &str| {
        let (info, text) = fenced.split_once('\n').unwrap();
        let (language, name) = info.split_once(' ').unwrap_or((info, ""));
        Block { language: language.into(), name: name.into(), text: text.into() }
    };
    page.split("```").skip(1).step_by(2).map(block).collect()
}

/// The first block with this name.
fn named(name: &str) -> String {
    guide().into_iter().find(|block| block.name == name).unwrap().text
}

/// The line without the times and dates that vary from run to run.
fn steady(line: &str) -> &str {
    if let Some((start, _date)) = line.split_once("the oldest from") {
        start
    } else if line.starts_with("Cost: ") && line.ends_with("x the time; dollars unknown") {
        // The times are compared only on a machine that is slow enough to measure them.
        "Cost: unknown, since the replies come with no price or count of tokens"
    } else if line.ends_with(" ms") || line.ends_with(" s") {
        line.rsplit_once("  ").map_or(line, |(row, _time)| row).trim_end()
    } else {
        line.trim_end()
    }
}

/// Whether `output` is what the guide shows.
fn fits(shown: &str, output: &str) -> bool {
    fn lines_fit(shown: &[&str], output: &[&str]) -> bool {
        match shown.split_first() {
            None => output.is_empty(),
            Some((&"...", rest)) => {
                (1..=output.len()).any(|skipped| lines_fit(rest, &output[skipped..]))
            }
            Some((line, rest)) => output.first() == Some(line) && lines_fit(rest, &output[1..]),
        }
    }
    let [shown, output] = [shown, output].map(|text| Vec::from_iter(text.lines().map(steady)));
    lines_fit(&shown, &output)
}

/// A command of the guide, with the output that the guide shows for it and what it really gave.
struct Step {
    command: String,
    shown: String,
    ran: Ran,
}

/// Works through the guide with `model` as the first lines of each config.
fn follow(model: &str) -> (Scratch, Vec<Step>) {
    let scratch = Scratch::new();
    scratch.write("home/.gitconfig", "[user]\nname = test\nemail = test@example.com\n");
    let mut steps = Vec::new();
    for Block { language, name, text } in guide() {
        match (&*language, &*name) {
            ("console", "") => steps.extend(run(&scratch, &text)),
            ("toml", "hosted" | "local") => {}
            (_, "") => panic!("nothing checks this block:\n{text}"),
            ("diff", file) => edit(&scratch, file, &text),
            (_, file) => {
                let earlier = fs::read_to_string(scratch.path(file)).unwrap_or_default();
                scratch.write(file, &(earlier + &text.replace(STAND_IN, model)));
            }
        }
    }
    assert!(steps.len() > 10, "{}", steps.len());
    (scratch, steps)
}

fn run(scratch: &Scratch, block: &str) -> Vec<Step> {
    let block = format!("\n{}", block.trim_end());
    let mut entries = block.split("\n$ ").skip(1).peekable();
    let mut steps = Vec::new();
    while let Some(entry) = entries.next() {
        let (command, shown) = entry.split_once('\n').unwrap_or((entry, ""));
        let code = entries.next_if(|next| next.starts_with("echo $?\n"));
        let code = code.map_or(0, |entry| entry.lines().last().unwrap().parse().unwrap());
        let ran = Ran::from(shell_command(scratch, "sh", command).output().unwrap());
        assert_eq!(ran.code, code, "{command}\n{}{}", ran.stdout, ran.stderr);
        steps.push(Step { command: command.into(), shown: shown.into(), ran });
    }
    steps
}

fn edit(scratch: &Scratch, file: &str, diff: &str) {
    let side = |mark: char| -> String {
        diff.split_inclusive('\n').filter_map(|line| line.strip_prefix(mark)).collect()
    };
    let text = scratch.read(file);
    assert_eq!(text.matches(&side('-')).count(), 1, "{file}:\n{diff}");
    scratch.write(file, &text.replace(&side('-'), &side('+')));
}

/// A Chat server that answers as the guide's stand-in does.
fn served_stand_in() -> Server {
    let (scratch, script) = (Scratch::new(), named("model.awk"));
    chat::serve(move |request| {
        let mut awk = scratch.program("awk", &[&script]).spawn().unwrap();
        for message in request.body["messages"].as_array().unwrap() {
            let text = message["content"].as_str().unwrap();
            writeln!(awk.stdin.as_ref().unwrap(), "{text}").unwrap();
        }
        drop(awk.stdin.take());
        let text = Ran::from(awk.wait_with_output().unwrap()).stdout;
        Chat { text, ..Chat::right(request) }.stream()
    })
}

/// Runs the action's own step with the inputs of the guide's workflow, in a fresh clone.
fn run_workflow(scratch: &Scratch) -> Ran {
    let yaml = |text: &str| serde_saphyr::from_str::<Value>(text).unwrap();
    let action = yaml(&fs::read_to_string(format!("{ROOT}/action.yml")).unwrap());
    let step = action["runs"]["steps"].as_array().unwrap().last().unwrap();
    let with = &yaml(&scratch.read(WORKFLOW))["jobs"]["gate"]["steps"][1]["with"];
    let inputs = action["inputs"].as_object().unwrap();
    assert!(with.as_object().unwrap().keys().all(|name| inputs.contains_key(name)));

    let script = step["run"].as_str().unwrap();
    let script = format!("set -e; rm -rf job; git clone -q . job; cd job\n{script}");
    let mut job = shell_command(scratch, "bash", &script);
    for (name, input) in inputs {
        let value = with.get(name).unwrap_or(&input["default"]).as_str().unwrap_or_default();
        job.env(format!("INPUT_{}", name.to_uppercase().replace('-', "_")), value);
    }
    job.env("GITHUB_OUTPUT", "outputs").env("GITHUB_STEP_SUMMARY", "summary");
    job.output().unwrap().into()
}

#[test]
fn every_command_prints_what_the_guide_shows() {
    for Step { command, shown, ran } in follow(STAND_IN).1 {
        assert!(fits(&shown, &ran.stdout), "$ {command}\n{shown}\n--- but got\n{}", ran.stdout);
        assert!(!ran.stderr.contains("warning"), "$ {command}\n{}", ran.stderr);
    }
}

#[test]
fn output_that_differs_from_the_guide_is_noticed() {
    assert!(fits("a  4 ms\n...\nd", "a  12 ms\nb\nc\nd\n"));
    for (shown, output) in [("a", "a\nb"), ("b", "a\nb"), ("won 1", "won 10"), ("", "a")] {
        assert!(!fits(shown, output), "{shown:?} fits {output:?}");
    }
}

#[test]
fn a_model_on_a_server_gets_the_same_verdicts() {
    let server = served_stand_in();
    let model = named("local").replace("http://127.0.0.1:8080", &server.url);
    let (scratch, steps) = follow(&model);
    assert!(!scratch.read("pi-eval.toml").contains("awk"));
    for Step { command, shown, ran } in steps {
        if let Some(first) = shown.lines().next().filter(|line| *line != "...") {
            assert_eq!(ran.stdout.lines().next().map(str::trim_end), Some(first), "{command}");
        }
    }
}

#[test]
fn the_hosted_model_has_a_price_and_a_cap() {
    let scratch = Scratch::new();
    scratch.write("questions.csv", &named("questions.csv"));
    scratch.write("pi-eval.toml", &named("pi-eval.toml").replace(STAND_IN, &named("hosted")));
    let preview = scratch.run("compare new old --dry-run --budget 1").exits(0).stdout;
    assert!(preview.contains('$') && !preview.contains("An upper bound needs"), "{preview}");
}

#[test]
fn the_workflow_passes_the_commit_and_fails_the_shortened_prompt() {
    let (scratch, _) = follow(STAND_IN);
    run_workflow(&scratch).exits(0).says("Gate passed");
    let commit = scratch.program("git", &["commit", "-qm", "Shorten", "pi-eval.toml"]).output();
    Ran::from(commit.unwrap()).exits(0);
    run_workflow(&scratch).exits(1);
    assert!(scratch.read("job/summary").contains("Gate failed"));
}
