//! Projects as people lay them out: what runs in them, and what stays out of sight.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use crate::support::Scratch;
use crate::{FIX, project, unsandboxed};

/// The files in the project that hold `PRIVATE`, as an agent finds them.
fn finds(scratch: &Scratch) -> String {
    let script = format!("grep -rls PRIV''ATE {}; {FIX}", scratch.path("").display());
    assert_eq!(scratch.agent("it", &script, "").result("it", 0)["passed"], true);
    scratch.reply("it")["work"]["said"].as_str().unwrap_or_default().trim().to_owned()
}

fn on_path(scratch: Scratch, folder: &str) -> Scratch {
    let path = format!("{}:{}", scratch.path(folder).display(), std::env::var("PATH").unwrap());
    scratch.env("PATH", &path)
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_projects_bin_on_path_does_not_show_the_rest_of_it() {
    for (folder, sign) in [(".", "notes"), ("other", ".git/HEAD"), ("other", "pi-eval.toml")] {
        let scratch = on_path(project(1, ""), &format!("{folder}/bin"));
        for file in [sign, "lib/own.py", "pkg/tool/main.go", "pyvenv.cfg"] {
            scratch.write(&format!("{folder}/{file}"), "# PRIVATE");
        }
        scratch.write(&format!("{folder}/pyvenv.cfg"), "").write(&format!("{folder}/bin/tool"), "");
        assert_eq!(finds(&scratch), "");
    }
}

#[test]
#[ignore = "needs bubblewrap, Python and Node"]
fn a_script_gets_the_modules_that_it_imports_and_no_other_neighbour() {
    let scratch = project(1, "");
    let root = scratch.path("").display().to_string();
    for (file, text) in [
        ("fix.sh", format!("! grep -rqs PRIV''ATE {root} && {FIX}")),
        ("a.sh", ". \"$(dirname \"$0\")/fix.sh\"".to_owned()),
        ("a.py", "import os, helper\nos.system(helper.FIX)".to_owned()),
        ("helper.py", "from parts import fix\nFIX = fix.FIX".to_owned()),
        ("parts/fix.py", format!("FIX = {:?}", format!("! grep -rqs PRIV''ATE {root} && {FIX}"))),
        ("a.js", "import { execSync } from 'node:child_process';\nimport fix from './fix.js';\nexecSync(fix)".to_owned()),
        ("fix.js", format!("export default {FIX:?}")),
        ("package.json", r#"{"type": "module"}"#.to_owned()),
        ("parts/other.py", "PRIVATE".to_owned()),
        ("other.py", "PRIVATE".to_owned()),
    ] {
        scratch.write(&format!("agents/{file}"), &text);
    }
    for (name, ending) in [("sh", "sh"), ("python3", "py"), ("node", "js")] {
        let command = format!("command = ['{name}', '{root}agents/a.{ending}']");
        scratch.config(name, &format!("backend = 'command'\n{command}"));
        assert_eq!(scratch.result(name, 0)["passed"], true);
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn graded_code_cannot_read_key_files_below_the_suite() {
    let scratch = Scratch::new().env("HOME", "/nowhere");
    scratch.write("app/.env.local", "PRIVATE").write("keys.env", "PRIVATE").write("app/data", "x");
    let check = ["check", "--grader", "command", "--command", "sh"];
    scratch.run_with(&check, "grep -q x app/data && ! grep -rs PRIVATE . | grep .").exits(0);
}

#[test]
fn copies_are_removed_even_if_pi_eval_is_killed() {
    let scratch = unsandboxed(1, "");
    let (temporary, started) = (scratch.path("temporary"), scratch.path("started"));
    fs::create_dir(&temporary).unwrap();
    let scratch = scratch.env("TMPDIR", temporary.to_str().unwrap());
    scratch.agent("it", &format!("touch {}; sleep 100", started.display()), "");
    let mut run = scratch.program(env!("CARGO_BIN_EXE_pi-eval"), &["run", "it"]);
    let mut run = run.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let comes_true = |condition: &dyn Fn() -> bool| {
        (0..600).any(|_| condition() || (std::thread::sleep(Duration::from_millis(100)), false).1)
    };
    assert!(comes_true(&|| started.exists()));
    run.kill().and_then(|()| run.wait()).unwrap();
    assert!(comes_true(&|| fs::read_dir(&temporary).unwrap().next().is_none()));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_tool_that_pipx_linked_runs_and_its_neighbours_stay_hidden() {
    let scratch = on_path(project(1, ""), "home/.local/bin");
    let tool = "home/.local/share/tool";
    scratch.write(&format!("{tool}/pyvenv.cfg"), "").write("home/.local/share/notes", "PRIVATE");
    fs::create_dir_all(scratch.path(&format!("{tool}/bin"))).unwrap();
    fs::create_dir_all(scratch.path("home/.local/bin")).unwrap();
    let program = scratch.path(&format!("{tool}/bin/tool"));
    fs::copy("/bin/sh", &program).unwrap();
    std::os::unix::fs::symlink(program, scratch.path("home/.local/bin/tool")).unwrap();
    scratch.agent("user", &format!("tool -c true && {FIX}"), "");
    assert_eq!(scratch.result("user", 0)["passed"], true);
    assert_eq!(finds(&scratch), "");
}
