//! `--output`, and what is written when there is no result.

use serde_json::Value;

use crate::formats::project;
use crate::read::{csv_rows, junit_names};
use crate::support::{Scratch, chat};

const FILES: &str = "-o r.html -o r.md -o r.xml -o r.csv -o r.json -o r.txt -o github=r.log";

#[test]
fn one_run_writes_every_format() {
    let scratch = project();
    let ran = scratch.run(&format!("compare {FILES} --output junit=new/folder/results")).exits(0);
    assert_eq!(ran.stdout, scratch.read("r.txt"));
    for (format, file) in [
        ("html", "r.html"),
        ("markdown", "r.md"),
        ("junit", "r.xml"),
        ("junit", "new/folder/results"),
        ("csv", "r.csv"),
        ("json", "r.json"),
        ("github", "r.log"),
    ] {
        assert_eq!(scratch.run(&format!("compare --format {format}")).stdout, scratch.read(file));
    }
}

#[test]
fn every_command_writes_a_format_or_refuses_it() {
    let scratch = project();
    for line in ["validate", "preflight", "noise old", "audit", "plan", "show", "compare --dry-run"]
    {
        let text = scratch.run(line);
        for (format, sign) in
            [("markdown", "\n"), ("html", "</html>"), ("junit", "<testcase"), ("github", "::")]
        {
            scratch.run(&format!("{line} --format {format}")).exits(text.code).says(sign);
        }
        let refused = scratch.run(&format!("{line} --format csv")).exits(2).says("no csv format");
        assert_eq!(refused.stdout, "");
    }
    scratch.run("man --format html").exits(2).says("no html format");
}

#[test]
fn a_bad_output_is_found_before_any_call() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(4));
    scratch.chat_config("a", &server.url, "good", "").write("folder.html/file", "");
    for (flags, why) in [
        ("-o folder.html", "cannot write folder.html"),
        ("-o suite.jsonl/r.html", "cannot write suite.jsonl/r.html"),
        ("-o report.pdf", "FORMAT=FILE"),
        ("-o r.xml -o html=./r.xml", "twice"),
        ("--shard 1/2 -o r.csv", "no csv format"),
    ] {
        scratch.run(&format!("run a {flags}")).exits(2).says(why);
    }
    scratch.run("-o one.md run a -o two.md").exits(2).says("both sides");
    assert_eq!(server.requests().len(), 0);
}

#[test]
fn an_input_is_never_overwritten() {
    let scratch = project();
    scratch.write("mine.json", "{}");
    for (line, file) in [
        ("grade --answers mine.json -o ./mine.json", "mine.json"),
        ("grade --answers=mine.json -omine.json", "mine.json"),
        ("grade --answers mine.json --output=mine.json --nonsense", "mine.json"),
        ("compare -o json=suite.jsonl", "suite.jsonl"),
        ("compare -o old-r1.json", "old-r1.json"),
    ] {
        let before = scratch.read(file);
        scratch.run(line).exits(2);
        assert_eq!(scratch.read(file), before, "{line}");
    }
}

#[test]
fn a_refusal_replaces_the_reports_of_an_earlier_run() {
    let (server, scratch) = (chat::models(), project());
    scratch.chat_config("off", &server.url, "thinks", "thinking = 'off'");
    scratch.run(&format!("compare old new {FILES}")).exits(0);
    scratch.run(&format!("compare off new {FILES}")).exits(3).says("the model reasoned");
    for file in ["r.html", "r.md", "r.xml", "r.json", "r.txt", "r.log"] {
        assert!(scratch.read(file).contains("the model reasoned"), "{file}");
    }
    assert_eq!(csv_rows(&scratch.read("r.csv")).len(), 0);
    let failed = junit_names(&scratch.read("r.xml"), "failure");
    assert_eq!(failed, ["result", "refused: off: thinking (mismatch)"]);
    assert!(scratch.read("r.log").starts_with("::error title=refused%3A off%3A thinking"));
}

#[test]
fn arguments_that_do_not_parse_still_give_the_format_and_the_files() {
    let scratch = project();
    let ran = scratch.run("compare --reps none --format=junit --output r.json").exits(2);
    assert_eq!(junit_names(&ran.stdout, "error"), ["result"]);
    let json: Value = serde_json::from_str(&scratch.read("r.json")).unwrap();
    assert_eq!(json["status"], "bad_input");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_fails_the_command_and_spares_the_other_outputs() {
    let scratch = project();
    let ran = scratch.run("compare -o html=/dev/full -o r.md").exits(2);
    ran.says("cannot write /dev/full").says("new is better than old");
    assert!(scratch.read("r.md").contains("new is better than old"));
}

#[test]
fn a_closed_pipe_keeps_the_exit_code_in_every_format() {
    let scratch = Scratch::with_sums(1500);
    scratch.recorded("a", &[&"0".repeat(1500)]).recorded("b", &[&"1".repeat(1500)]);
    for format in ["text", "json", "markdown", "junit", "html", "csv", "github"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command =
            scratch.command(&["compare", "--require-better", "a", "--format", format]);
        assert_eq!(command.stdout(writer).status().unwrap().code(), Some(1), "{format}");
    }
}
