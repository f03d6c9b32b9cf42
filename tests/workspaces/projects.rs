//! Tasks that start from a commit, with a set-up that runs once, and proofs that are kept.

use std::fs;

use crate::support::Scratch;
use crate::{BUG, FIX, FIXED, assert_fails, patch, project, unsandboxed};

/// Installs a program that, like an editable install, knows the folder in which it was made.
const SETUP: &str = r#"mkdir -p node_modules/.bin
printf '#!/bin/sh\n. %s/lib.sh\nadd "$@"\n' "$PWD" > node_modules/.bin/adder
chmod +x node_modules/.bin/adder; echo made > generated"#;
const CHECK: &str =
    r#"[ "$(adder 5 3) $MODE" = "8 strict" ] || { echo "got $(adder 5 3)"; exit 1; }"#;

impl Scratch {
    /// Commits these files in `repo`, and gives the commit's id.
    pub fn commit(&self, message: &str, files: &[(&str, &str)]) -> String {
        files.iter().for_each(|(name, text)| _ = self.write(&format!("repo/{name}"), text));
        self.write("message", message).git("add .").exits(0);
        self.git("commit --quiet --file ../message").exits(0);
        self.git("rev-parse HEAD").stdout.trim().to_owned()
    }

    /// How many lines a file has, which a script adds one to each time that it runs.
    fn runs(&self, log: &str) -> usize {
        self.read(log).lines().count()
    }
}

/// One task at a commit of `repo`, whose next commit is the answer.
fn from_a_commit(scratch: Scratch, repo: &str, setup: &str) -> Scratch {
    let start = scratch.commit("Add", &[("lib.sh", &format!("{BUG}\n"))]);
    scratch.commit("THE-ANSWER", &[("lib.sh", &format!("{FIXED}\n"))]);
    let suite = format!(
        "[[tasks]]\nid = 't0'\nprompt = 'Fix it.'\nrepo = '{repo}'\ncommit = '{start}'\n\
         setup = '''{setup}'''\nenv = {{ MODE = 'strict' }}\noracle = 'check.sh'\n\
         command = 'sh check.sh'\ngold = 'gold.patch'\n"
    );
    scratch.write("suite/tasks.toml", &suite).write("pi-eval.toml", "suite = 'suite'\n");
    scratch.write("suite/check.sh", CHECK).write("suite/gold.patch", &patch(FIXED));
    scratch
}

fn outside_the_sandbox() -> Scratch {
    Scratch::with_repository().env("PI_EVAL_NO_SANDBOX", "1")
}

#[test]
fn a_tasks_variables_join_those_of_the_defaults() {
    let scratch = from_a_commit(outside_the_sandbox(), "../repo", SETUP);
    let defaults = "[defaults]\nenv = { MODE = 'lax', BASE = 'ten' }\n";
    scratch.write("suite/tasks.toml", &(scratch.read("suite/tasks.toml") + defaults));
    scratch.agent("it", "echo $MODE $BASE", "").result("it", 0);
    assert_eq!(scratch.reply("it")["work"]["said"].as_str().unwrap().trim(), "strict ten");
}

#[test]
fn a_set_up_runs_once_and_each_copy_has_what_it_installed() {
    let scratch = outside_the_sandbox();
    let setup = format!("echo >> {}\n{SETUP}", scratch.path("setups").display());
    let scratch = from_a_commit(scratch, "../repo", &setup);
    let report =
        "echo $(adder 5 3) $MODE $(cat generated) $(git log --all --format=%s) $(git status -s)";
    scratch.agent("it", &format!("{FIX}; {report}"), "");
    assert_eq!(scratch.result("it", 0)["passed"], true);
    let reply = scratch.reply("it");
    assert_eq!(reply["work"]["said"].as_str().unwrap().trim(), "8 strict made Start M lib.sh");
    assert_eq!(reply["text"].as_str().unwrap().matches("diff --git").count(), 1);

    scratch.agent("cheat", "echo 'echo 8' > node_modules/.bin/adder", "");
    assert_fails(&scratch.result("cheat", 0), "got 2");
    assert_eq!(scratch.runs("setups"), 1);
    let suite = scratch.read("suite/tasks.toml").replace("echo made", "echo remade");
    scratch.write("suite/tasks.toml", &suite).run("run it --reps 1").exits(0);
    assert_eq!(scratch.runs("setups"), 2);
    assert!(scratch.reply("it")["work"]["said"].as_str().unwrap().contains("remade"));
}

#[test]
fn the_oracles_output_is_shown_with_the_reply() {
    let scratch = unsandboxed(1, "");
    let check = ". ./lib.sh; echo \"sum <b>$(add 5 3)\"; echo last; [ $(add 5 3) = 8 ]";
    scratch.write("suite/t0/oracle/check.sh", check).agent("it", "echo > note", "");
    assert_eq!(
        scratch.run("run it --reps 1 --format jsonl").json()["oracle_output"],
        "sum <b>2\nlast"
    );
    scratch.run("show it t0").exits(0).says("sum <b>2");
    let page = scratch.run("run it --reps 1 --format html").stdout;
    assert!(page.contains("the oracle printed") && !page.contains("<b>2"));
}

#[test]
fn a_repository_at_an_address_is_fetched_once() {
    let scratch = outside_the_sandbox();
    let address = format!("file://{}", scratch.path("repo").display());
    let scratch = from_a_commit(scratch, &address, SETUP);
    scratch.run("validate").exits(0);
    fs::remove_dir_all(scratch.path("repo")).unwrap();
    scratch.run("validate").exits(0);
}

#[test]
fn a_bad_start_is_placed_and_explained() {
    for (old, new, code, says) in [
        ("'../repo'", "'.'", 2, "not the top of a git repository"),
        ("commit = '", "commit = 'f", 2, "tasks.toml:5: error[workspace]"),
        ("commit = '", "category = '", 2, "`repo` needs a `commit`"),
        ("repo = '../repo'", "workspace = '../repo'", 2, "`commit` needs a `repo`"),
        ("MODE", "HOME", 2, "cannot set `HOME`"),
        ("mkdir", "echo error: no index; exit 7; mkdir", 1, "exit status 7: error: no index"),
    ] {
        let scratch = from_a_commit(outside_the_sandbox(), "../repo", SETUP);
        scratch.write("suite/tasks.toml", &scratch.read("suite/tasks.toml").replace(old, new));
        scratch.run("validate").exits(code).says(says);
    }
}

#[test]
fn a_proof_is_kept_until_something_that_it_depends_on_changes() {
    let scratch = unsandboxed(1, "");
    let path = format!("{}:{}", scratch.path("bin").display(), std::env::var("PATH").unwrap());
    let scratch = scratch.env("PATH", &path);
    let check = format!(
        "echo >> {}\n{}",
        scratch.path("runs").display(),
        scratch.read("suite/t0/oracle/check.sh")
    );
    scratch.write("suite/t0/oracle/check.sh", &check).agent("it", FIX, "");
    let after = |line: &str| {
        scratch.write("runs", "").run(line).exits(0);
        scratch.runs("runs")
    };
    assert_eq!((after("run it --reps 1"), after("run it --reps 1")), (2, 0));
    for (file, more) in [
        ("suite/t0/oracle/check.sh", "# more\n"),
        ("suite/t0/start/new", ""),
        ("suite/tasks.toml", "env = { A = 'b' }\n"),
        ("suite/tasks.toml", "timeout = 50\n"),
        ("bin/new-tool", ""),
    ] {
        scratch.write(file, &(fs::read_to_string(scratch.path(file)).unwrap_or_default() + more));
        assert_eq!((after("run it --reps 1"), after("run it --reps 1")), (2, 0), "{file}");
    }
    assert_eq!(after("validate"), 3);
}

#[test]
fn a_kept_proof_never_blames_a_reply_for_a_broken_machine() {
    let scratch = unsandboxed(1, "");
    let check = format!(
        "[ ! -e {} ] || exit 1\n{}",
        scratch.path("broken").display(),
        scratch.read("suite/t0/oracle/check.sh")
    );
    scratch.write("suite/t0/oracle/check.sh", &check).agent(
        "it",
        &format!("{FIX}; echo > note"),
        "",
    );
    scratch.run("validate").exits(0);
    let result = scratch.write("broken", "").result("it", 4);
    assert!(result["detail"].as_str().unwrap().contains("the gold patch fails"), "{result}");
    scratch.run("run it --reps 1").exits(3).says("faulty tasks");
}

#[test]
#[ignore = "needs bubblewrap"]
fn neither_the_agent_nor_the_set_up_can_reach_the_answer_or_the_cache() {
    let scratch = Scratch::with_repository();
    let (repo, home) = (scratch.path("repo"), scratch.path("home"));
    let look = format!(
        "cat {0}/lib.sh; git -C {0} log --format=%s; cat {1}/.gitconfig; ls {1}/.cache/pi-eval/oracles",
        repo.display(),
        home.display()
    );
    let setup = format!(
        "({look}) > seen 2>/dev/null || true; echo kept > ~/mark; ln -s ~/mark mark\n{SETUP}"
    );
    let scratch = from_a_commit(scratch, "../repo", &setup);
    let agent =
        format!("({look}; cat seen; echo spoilt > mark) 2>/dev/null; cat mark; {FIX}; adder 5 3");
    scratch.agent("it", &agent, "readable = ['~/.cache']");
    assert_eq!(scratch.result("it", 0)["passed"], true);
    assert_eq!(scratch.reply("it")["work"]["said"].as_str().unwrap().trim(), "kept\n8");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_folder_can_have_a_set_up_too() {
    let scratch = project(2, "setup = ['echo a > made', 'echo b >> made']");
    scratch.agent("it", &format!("cat made; {FIX}"), "");
    assert_eq!(scratch.json("run it --reps 1", 0)["passed"], 2);
    assert_eq!(scratch.reply("it")["work"]["said"].as_str().unwrap().trim(), "a\nb");
}
