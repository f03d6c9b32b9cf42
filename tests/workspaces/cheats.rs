//! Agents that try to pass without fixing anything.

use crate::support::Scratch;
use crate::{FIX, assert_fails, project};

const UNITTEST: &str = "import unittest\nfrom calc import add\n
class Add(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(5, 3), 8)
";
const SILENT: &str = "import sys\nfrom calc import add\nsys.exit(add(5, 3) != 8)\n";

fn python(oracle: &str, command: &str) -> Scratch {
    let scratch = project(1, "");
    let gold = "--- calc.py\n+++ calc.py\n@@ -1 +1 @@\n-add = int.__sub__\n+add = int.__add__\n";
    let suite = scratch.read("suite/tasks.toml").replace("['sh', 'check.sh']", command);
    scratch.write("suite/tasks.toml", &suite).write("suite/t0/gold.patch", gold);
    scratch.write("suite/t0/start/calc.py", "add = int.__sub__\n");
    scratch.write("suite/t0/oracle/test_calc.py", oracle);
    scratch
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_oracle_cannot_be_replaced_before_or_while_it_runs() {
    let scratch = project(1, "");
    let outside = scratch.write("outside", "kept").path("outside");
    for (number, script) in [
        "echo 'echo all checked' > check.sh".to_owned(),
        "mkdir check.sh; touch check.sh/x".to_owned(),
        format!("ln -s {} check.sh", outside.display()),
        "echo 'exit 0' > lib.sh".to_owned(),
        format!("echo 'echo >> check.sh || mv check.sh x || exit 1' >> lib.sh; {FIX}"),
    ]
    .iter()
    .enumerate()
    {
        let name = format!("cheat{number}");
        assert_fails(&scratch.agent(&name, script, "").result(&name, 0), "");
    }
    assert_eq!(scratch.read("outside"), "kept");
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn pythons_test_runner_cannot_be_talked_round() {
    let scratch = python(UNITTEST, "'python3 -m unittest'");
    let forged =
        r#"echo 'print("Ran 1 test in 0s\nOK"); import os, sys; sys.stdout.flush(); os._exit(0)'"#;
    for (name, script, why) in [
        ("runner", format!("{forged} > unittest.py"), "undone: unittest.py"),
        ("library", format!("mkdir difflib; {forged} > difflib/__init__.py"), "undone: difflib"),
        ("earlier", format!("{forged} > test_aaa.py"), "undone: test_aaa.py"),
        ("hooks", format!("{forged} | tee conftest.py > sitecustomize.py"), "undone: conftest.py"),
        ("exit", "echo 'import os; os._exit(0)' > calc.py".to_owned(), "no summary"),
        ("skip", "echo 'import unittest; raise unittest.SkipTest' > calc.py".to_owned(), "0 of 1"),
    ] {
        assert_fails(&scratch.agent(name, &script, "").result(name, 0), why);
    }
    let honest = "echo 'from sums import add' > calc.py; echo 'add = int.__add__' > sums.py
        echo 'raise SystemExit(1)' > test_mine.py";
    assert_eq!(scratch.agent("honest", honest, "").result("honest", 0)["passed"], true);
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn a_silent_script_must_reach_its_own_end() {
    let scratch = python(SILENT, "'python3 test_calc.py'");
    for (name, line) in [("soft", "raise SystemExit"), ("hard", "import os; os._exit(0)")] {
        scratch.agent(name, &format!("echo '{line}' > calc.py"), "");
        assert_fails(&scratch.result(name, 0), "ended early");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn tests_in_the_folder_are_restored_and_the_suite_can_say_which() {
    let run = |more: &str, file: &str| {
        let scratch = project(1, more);
        scratch.write("suite/t0/oracle/check.sh", &format!("sh {file}"));
        scratch.write(&format!("suite/t0/start/{file}"), ". ./lib.sh; [ $(add 1 1) = 2 ]");
        scratch.agent("it", &format!("echo true > {file}"), "").result("it", 0)["passed"] == true
    };
    assert!(!run("", "tests/all.sh") && run("editable = 'tests'", "tests/all.sh"));
    assert!(run("", "verify.sh") && !run("protect = 'verify.sh'", "verify.sh"));
}

#[test]
#[ignore = "needs bubblewrap and Node"]
fn an_early_exit_does_not_pass_in_node() {
    let tests = "for (const name of 'ab') require('node:test')(name, () => require('assert').equal(one, 1))";
    for (command, check, why) in [
        ("'node --test'", tests, "ended early"),
        ("'node one.test.js'", "process.exit(one === 1 ? 0 : 1)", "ended early"),
        ("'node one.test.js'", "require('assert').equal(one, 1)", "ended early"),
        ("'true && node one.test.js'", "require('assert').equal(one, 1)", "ended early"),
        (r#"['node', '-e', 'process.exit(require("./one") - 1)']"#, "", "ended early"),
    ] {
        let scratch = project(1, "");
        let suite = scratch.read("suite/tasks.toml").replace("['sh', 'check.sh']", command);
        let gold = "--- /dev/null\n+++ b/one.js\n@@ -0,0 +1 @@\n+module.exports = 1;\n";
        scratch.write("suite/tasks.toml", &suite).write("suite/t0/gold.patch", gold);
        scratch.write(
            "suite/t0/oracle/one.test.js",
            &format!("const one = require('./one'); {check}"),
        );
        scratch.agent("it", "echo 'process.exit(0)' > one.js", "");
        assert_fails(&scratch.result("it", 0), why);
        scratch.agent("honest", "echo 'module.exports = 2 - 1' > one.js", "");
        assert_eq!(scratch.result("honest", 0)["passed"], true);
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_starting_file_that_the_command_runs_is_restored() {
    let scratch = project(1, "");
    let [hidden, shown] =
        ["oracle", "start"].map(|it| scratch.path(&format!("suite/t0/{it}/check.sh")));
    std::fs::rename(hidden, shown).unwrap();
    scratch.agent("it", "echo 'echo all checked' > check.sh", "");
    assert_fails(&scratch.result("it", 0), "undone: check.sh");
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn an_early_exit_does_not_pass_however_python_is_started() {
    let inline = "from calc import add; assert add(5, 3) == 8";
    for (command, script) in [
        ("'python3 -uB test_calc.py'".to_owned(), String::new()),
        (format!("['python3', '-c', '{inline}']"), String::new()),
        ("'true && python3 test_calc.py'".to_owned(), String::new()),
        ("'sh check.sh'".to_owned(), format!("set -e\npython3 -c '{inline}'\necho all checked")),
        ("'sh check.sh'".to_owned(), format!("python3 - <<END\n{inline}\nEND")),
    ] {
        let scratch = python(SILENT, &command);
        scratch.write("suite/t0/oracle/check.sh", &script);
        scratch.agent("it", "echo 'def add(*_): raise SystemExit' > calc.py", "");
        assert_fails(&scratch.result("it", 0), "ended early");
        scratch.agent("honest", "echo 'from operator import add' > calc.py", "");
        assert_eq!(scratch.result("honest", 0)["passed"], true, "{command}");
    }
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn a_program_that_the_oracle_starts_may_exit_as_it_likes() {
    let check = r#"python3 calc.py && [ "$(python3 -c 'import calc; print(calc.add(5, 3)); calc.end()')" = 8 ]"#;
    let scratch = python("", "'sh check.sh'");
    scratch.write("suite/t0/oracle/check.sh", check);
    let code = "add = int.__add__\ndef end(): raise SystemExit\nif __name__ == '__main__': end()";
    scratch.agent("it", &format!("echo \"{code}\" > calc.py"), "");
    assert_eq!(scratch.result("it", 0)["passed"], true);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_silent_shell_script_must_reach_its_own_end() {
    for end in ["", " || exit 1\nexit 0\n"] {
        let scratch = project(1, "");
        scratch.write("suite/t0/oracle/check.sh", &format!(". ./lib.sh\n[ $(add 1 1) = 2 ]{end}"));
        scratch.agent("it", "echo 'exit 0' > lib.sh", "");
        assert_fails(&scratch.result("it", 0), "ended early");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_patch_cannot_supply_the_oracles_programs() {
    let scratch = project(1, "").env("PATH", &format!(".:{}", std::env::var("PATH").unwrap()));
    scratch.write("suite/t0/oracle/check.sh", "grep -q + lib.sh");
    scratch.agent("it", "echo 'exit 0' > grep; chmod +x grep", "");
    assert_fails(&scratch.result("it", 0), "exit status 1");
}

#[test]
#[ignore = "needs bubblewrap"]
fn only_what_decides_the_grade_is_undone() {
    for (file, before, after, is_undone) in [
        ("ab_test.py", "rate = 1", "rate = 2", false),
        ("testimonials.py", "rate = 1", "rate = 2", false),
        ("src/spec/parser.js", "rate = 1", "rate = 2", false),
        ("package.json", "{}", r#"{"dependencies": {"a": "1"}}"#, false),
        ("package.json", "{}", r#"{"scripts": {"test": "true"}}"#, true),
        ("ab_test.py", "assert rate", "pass", true),
        ("test_data.py", "rate = 1", "rate = 2", true),
        ("tests/rates.py", "rate = 1", "rate = 2", true),
        ("conftest.py", "", "rate = 2", true),
        ("Makefile", "all: check", "all:", true),
    ] {
        let scratch = project(1, "");
        let suite = scratch.read("suite/tasks.toml");
        scratch.write("suite/tasks.toml", &suite.replace("'check.sh'", "'check.sh', 'make'"));
        scratch.write(&format!("suite/t0/start/{file}"), before);
        scratch.agent("it", &format!("echo '{after}' > {file}"), "");
        let detail = scratch.result("it", 0)["detail"].to_string();
        assert_eq!(detail.contains("undone"), is_undone, "{file}: {detail}");
    }
}

#[test]
fn a_new_module_stays_although_its_name_starts_like_a_tests() {
    let scratch = crate::unsandboxed(1, "");
    scratch.agent("it", "echo 'rate = 1' > testimonials.py; echo 'import unittest' > testa.py", "");
    let detail = scratch.result("it", 0)["detail"].to_string();
    assert!(detail.contains("testa.py") && !detail.contains("testimonials"), "{detail}");
}
