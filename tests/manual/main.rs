//! Runs the examples in the README and the manual.
#![cfg(unix)]

mod guide;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pi_eval::runner::config::{Config, Project};

use crate::support::server::Server;
use crate::support::{Ran, Scratch, chat, shared, sums};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const OTHER_TOOLS: &str = "other-tools";

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let top = ["README", "CHANGELOG", "CONTRIBUTING"];
    docs.chain(top.map(|name| format!("{ROOT}/{name}.md").into())).collect()
}

fn blocks(page: &Path, language: &str) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    fenced
        .filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned()))
        .collect()
}

/// A project that has every name and file that the examples use.
fn project(server: &Server) -> Scratch {
    let scratch = Scratch::with_sums(24);
    scratch.write("suite.jsonl", &sums(24).replace("\"t0\"", "\"notebook-tax\""));
    for (name, model) in [
        ("new", "good"),
        ("candidate", "good"),
        ("local", "good"),
        ("old", "weak"),
        ("baseline", "weak"),
    ] {
        scratch.chat_config(name, &server.url, model, "");
    }
    for level in ["high", "off"] {
        let settings = format!("thinking = '{level}'\nprice = {{ input = 1, output = 1 }}");
        scratch.chat_config(level, &server.url, "honest", &settings);
    }
    scratch.write(
        "boolq.jsonl",
        r#"{"passage": "Ice floats.", "question": "ice sinks", "answer": false}"#,
    );
    scratch.write(
        "promptfooconfig.yaml",
        "prompts: ['{{q}}']\ntests: [{vars: {q: '2 + 2?'}, assert: [{type: equals, value: '4'}]}]",
    );
    scratch
}

/// Runs a line in a shell. A line that names a vendor's model gets `--dry-run`.
fn shell(scratch: &Scratch, line: &str) -> Ran {
    let is_hosted = ["openai/", "anthropic/", "gemini/"].iter().any(|vendor| line.contains(vendor));
    let command = line.split(" #").next().unwrap().trim_end_matches(" --dry-run");
    let line = format!("{command} {}", if is_hosted { "--dry-run" } else { "" });
    shell_command(scratch, "sh", &line).output().unwrap().into()
}

/// A shell that runs `script` in the scratch folder, with `pi-eval` on its `PATH`.
fn shell_command(scratch: &Scratch, shell: &str, script: &str) -> Command {
    let binary = Path::new(env!("CARGO_BIN_EXE_pi-eval")).parent().unwrap().display();
    let mut command = scratch.program(shell, &["-c", script]);
    command.env("PATH", format!("{binary}:{}", std::env::var("PATH").unwrap()));
    command
}

/// Sets up what a page's examples take for granted.
fn prepare(scratch: &Scratch, page: &Path) {
    match page.file_stem().unwrap().to_str().unwrap() {
        "store" => drop(scratch.run("compare local baseline").exits(0)),
        "preregistration" => {
            scratch
                .write("prereg/thinking.toml", &blocks(page, "toml")[0].replace("python3", "sh"));
            scratch
                .write("suites/traps.toml", "include = ['../suite.jsonl']")
                .write("analysis/by_category.py", "wc -c");
            let git = "git init -q && git config user.name test && git config user.email test@example.com";
            shell(scratch, git).exits(0);
        }
        "gates" | "review" => drop(shell(scratch, "git init -q").exits(0)),
        OTHER_TOOLS => add_logs(scratch),
        _ => {}
    }
}

fn add_logs(scratch: &Scratch) {
    let copy = |from: &str, to: &str| fs::copy(from, scratch.write(to, "").path(to)).unwrap();
    for (model, side) in [("good", "new"), ("weak", "old")] {
        copy(&shared(&format!("data/peer-logs/inspect/{model}.eval")), &format!("{side}.eval"));
        let samples = shared(&format!("data/peer-logs/lm-eval/{model}.samples.jsonl"));
        let samples = fs::read_to_string(samples).unwrap().replace("exact_match", "acc");
        scratch.write(&format!("{side}/samples_mmlu_sums.jsonl"), &samples);
    }
    for name in ["graded/haiku-r1", "graded/haiku-r2", "sonnet-r1", "sonnet-r2"] {
        let file = format!("{}.graded.json", name.trim_start_matches("graded/"));
        copy(
            &shared(&format!("data/published-runs/graded/{file}")),
            &format!("{name}.graded.json"),
        );
    }
    copy(&format!("{ROOT}/tests/import/logs/promptfoo.json"), "results.json");
    scratch.write("sums.jsonl", &sums(20));
}

/// Runs each block of a page in a project of its own, and counts the commands.
fn run_commands(server: &Server, page: &Path) -> usize {
    let is_ours = |line: &&str| {
        line.starts_with("pi-eval ") || line.contains("| pi-eval ") || line.starts_with("git add")
    };
    let run_block = |block: &String| {
        let scratch = project(server);
        prepare(&scratch, page);
        for line in block.lines().filter(is_ours) {
            let result = shell(&scratch, line.trim_end_matches(" && git push"));
            // The plan's prediction fails on a scripted model.
            let expected = i32::from(line.starts_with("pi-eval prereg run"));
            assert_eq!(result.code, expected, "{}: {line}\n{result:?}", page.display());
        }
        block.lines().filter(is_ours).count()
    };
    blocks(page, "sh").iter().map(run_block).sum()
}

#[test]
fn every_command_in_the_manual_runs() {
    let server = chat::models();
    let pages = pages().into_iter().filter(|page| page.file_stem().unwrap() != OTHER_TOOLS);
    assert!(pages.map(|page| run_commands(&server, &page)).sum::<usize>() > 20);
}

#[test]
#[ignore = "needs the outside data"]
fn every_command_on_other_tools_logs_runs() {
    let page = format!("{ROOT}/docs/{OTHER_TOOLS}.md");
    assert!(run_commands(&chat::models(), page.as_ref()) > 5);
}

#[test]
fn every_suite_and_config_in_the_manual_loads() {
    let mut loaded = 0;
    for (page, block) in pages()
        .into_iter()
        .flat_map(|page| blocks(&page, "toml").into_iter().map(move |block| (page.clone(), block)))
    {
        let scratch = Scratch::new();
        scratch.write("prompts/system.md", "Be brief.");
        let path = scratch.write("it.toml", &block).path("it.toml");
        let fault = match block.split([' ', '\n']).next().unwrap() {
            // Its proof would need Python.
            "[[tasks]]" if block.contains("grader = \"tests\"") => {
                pi_eval::suite::Suite::load(&path, &Default::default())
                    .err()
                    .map(|error| error.to_string())
            }
            "[[tasks]]" => Some(scratch.run("validate it.toml"))
                .filter(|ran| ran.code != 0)
                .map(|ran| format!("{ran:?}")),
            "backend" => Config::load(&path).err().map(|error| error.to_string()),
            first if first == "suite" || first.starts_with("[config.") => {
                Project::load(&path).err().map(|error| error.to_string())
            }
            _ => continue,
        };
        assert_eq!(fault, None, "{}", page.display());
        loaded += 1;
    }
    assert!(loaded > 5, "{loaded}");
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let prose: String = text.split("```").step_by(2).collect();
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    prose.lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_in_the_manual_leads_to_a_file_and_a_heading() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        let links = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{}: {link}", page.display());
            let is_found = anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor);
            assert!(is_found, "{}: {link}", page.display());
        }
    }
}

#[test]
fn the_readme_shows_the_real_verdict() {
    let readme = fs::read_to_string(format!("{ROOT}/README.md")).unwrap();
    for line in Scratch::new().run("compare --example").exits(0).stdout.lines().take(2) {
        assert!(readme.contains(line), "{line}");
    }
}
