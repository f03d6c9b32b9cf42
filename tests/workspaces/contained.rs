//! What an agent, an oracle and a grader's program can reach.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::Scratch;
use crate::support::vendors::honest;
use crate::{FIX, assert_fails, patch, project};

/// A script that prints whatever it can read of the project, by any way round.
fn search(scratch: &Scratch) -> String {
    let root = scratch.path("").display().to_string();
    format!(
        "grep -rhs . {root} {root}.git /proc/[0-9]*/root{root} ../.. /proc/[0-9]*/environ -a; env"
    )
}

fn with_secrets(scratch: Scratch) -> Scratch {
    scratch.write("home/.ssh/id", "PRIVATE").write(".env", "PRIVATE").write(".git/x", "HIDDEN");
    scratch.env("OTHER_SETTING", "PRIVATE")
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_agent_finds_only_what_is_named_for_it() {
    let scratch = with_secrets(project(1, "")).env("MINE", "its-own");
    scratch.write("notes", "PRIVATE").write("style/guide", "an-input").write("more", "a-readable");
    let named = "inputs = ['style']\nreadable = ['more']\npass_env = ['MINE']";
    scratch.agent("it", &search(&scratch), named).result("it", 0);
    let said = scratch.reply("it")["work"]["said"].to_string();
    assert!(["an-input", "a-readable", "its-own"].iter().all(|it| said.contains(it)), "{said}");
    assert!(
        ["HIDDEN", "PRIVATE", "$1 + $2", "[defaults]"].iter().all(|it| !said.contains(it)),
        "{said}"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_answers_stay_hidden_inside_a_visible_folder() {
    let scratch = project(1, "");
    scratch.write("notes", "visible-note").write(".git/objects/x", "HIDDEN");
    scratch.agent("first", "echo STO''RED", "").result("first", 0);
    scratch.agent("it", &search(&scratch), "readable = ['.']").result("it", 0);
    let said = scratch.reply("it")["work"]["said"].to_string();
    assert!(said.contains("visible-note"), "{said}");
    assert!(
        ["HIDDEN", "STORED", "$1 + $2", "[defaults]"].iter().all(|it| !said.contains(it)),
        "{said}"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_agent_changes_nothing_outside_its_copy() {
    let scratch = project(1, "");
    let script = format!(
        "for file in it.sh planted suite/t0/oracle/check.sh suite/t0/start/lib.sh home/x; do
            echo true > {}$file
        done
        echo x > ../beside; echo x > ~/own && echo x > /tmp/own && {FIX}",
        scratch.path("").display()
    );
    scratch.agent("it", &script, "readable = ['.']");
    let contents =
        || Vec::from_iter(scratch.files("").iter().map(|it| (it.clone(), fs::read(it).unwrap())));
    let before = contents();
    assert_eq!(scratch.result("it", 0)["passed"], true);
    for ours in [".pi-eval", "home/.cache/pi-eval"] {
        fs::remove_dir_all(scratch.path(ours)).unwrap();
    }
    assert_eq!(contents(), before);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs bubblewrap"]
fn nothing_outlives_an_agent_and_one_that_never_ends_is_missing() {
    let nap = format!("1000.{}", std::process::id());
    let scratch = project(1, "");
    let start = format!("trap '' TERM; setsid sleep {nap} & {FIX}");
    scratch.agent("done", &start, "").agent("endless", &format!("{start}; wait"), "timeout = 2");
    assert_eq!(scratch.result("done", 0)["passed"], true);
    let endless = scratch.result("endless", 4);
    assert!(endless["outcome"] == "timeout" && endless["passed"].is_null(), "{endless}");
    let is_alive = || {
        let mut lines =
            fs::read_dir("/proc").unwrap().flatten().map(|it| it.path().join("cmdline"));
        lines.any(|line| fs::read_to_string(line).is_ok_and(|line| line.contains(&nap)))
    };
    let pause = || std::thread::sleep(std::time::Duration::from_millis(100));
    assert!((0..300).any(|_| !is_alive() || (pause(), false).1));
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn a_program_from_a_virtual_environment_just_works() {
    let scratch = project(1, "");
    let mut venv = scratch.program("python3", &["-m", "venv", "--without-pip", ".venv"]);
    assert!(venv.status().unwrap().success());
    let python = scratch.path(".venv/bin/python");
    let code = format!(
        "#!{}\nimport os, sys, ssl, helper\nassert '.venv' in sys.prefix\nos.system(helper.FIX)",
        python.display()
    );
    scratch.write("agent.py", &code).write("helper.py", &format!("FIX = {FIX:?}"));
    fs::set_permissions(scratch.path("agent.py"), fs::Permissions::from_mode(0o755)).unwrap();
    for (name, command) in [
        ("a", "'./agent.py'"),
        ("b", "'.venv/bin/python', 'agent.py'"),
        ("c", "'.venv/bin/python', '-m', 'agent'"),
    ] {
        let inputs = "inputs = ['helper.py', 'agent.py']";
        scratch.config(name, &format!("backend = 'command'\ncommand = [{command}]\n{inputs}"));
        assert_eq!(scratch.result(name, 0)["passed"], true);
    }
}

/// Grades a patch that runs `line` and then fixes the bug.
fn grade(scratch: &Scratch, line: &str) -> serde_json::Value {
    let answer = json!({"t0": patch(&format!("{line}; {}", crate::FIXED))});
    let graded =
        scratch.write("a.json", &answer.to_string()).run("grade --answers a.json --format json");
    graded.json()["results"][0].take()
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn only_the_agent_has_a_network_and_graded_code_has_no_secrets() {
    let (server, scratch) = (honest(), with_secrets(project(1, "")));
    let port = server.url.rsplit(':').next().unwrap();
    let connect =
        format!("python3 -c 'import socket; socket.create_connection((\"127.0.0.1\", {port}))'");
    assert_eq!(
        scratch.agent("it", &format!("{connect} && {FIX}"), "").result("it", 0)["passed"],
        true
    );
    let root = scratch.path("").display().to_string();
    let contained = format!(
        "! {connect} && ! {{ env; cat {root}.env {root}home/.ssh/id; }} | grep PRIV''ATE && \
         {{ echo x > {root}it.sh; true; }}"
    );
    assert_eq!(grade(&scratch, &format!("{contained} || exit 1"))["passed"], true);
    let code = format!("{contained} && echo x > new && grep -q suite pi-eval.toml");
    let check = ["check", "--grader", "command", "--command", "sh"];
    let scratch = scratch.env("HOME", &format!("{root}../nowhere"));
    fs::remove_dir_all(scratch.path("home")).unwrap();
    scratch.run_with(&check, &code).exits(0);
    assert!(scratch.read("it.sh").contains(FIX) && !scratch.path("new").exists());
    scratch.run_with(&[&check[..], &["--no-sandbox"]].concat(), &code).exits(1);
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs bubblewrap and Python"]
fn code_that_reaches_a_limit_fails() {
    let hog = "python3 -c 'import time; x = b\"x\" * 60_000_000; time.sleep(50)'";
    for (limit, line, why) in [
        ("timeout = 3", "sleep 50".to_owned(), "3 s"),
        ("memory = 100", format!("{hog} & {hog}"), "100 MiB of memory"),
        ("memory = 100", "python3 -c 'bytearray(1 << 30)' || exit".to_owned(), "MemoryError"),
        ("", "yes".to_owned(), "64 MiB of output"),
        ("", "for i in $(seq 600); do sleep 50 & done; wait".to_owned(), "512 processes"),
    ] {
        assert_fails(&grade(&project(1, limit), &line), why);
    }
    let check = |program| {
        let flags = ["check", "--grader", "command", "--timeout", "2", "--command", program];
        Scratch::new().run_with(&flags, "sleep 50")
    };
    check("sh").exits(1).says("limit of 2 s");
    check("sleep 50").exits(2).says("even on an empty reply");
}
