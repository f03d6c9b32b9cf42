//! No damaged file hides the others, and no report replaces a user's work.

use crate::support::{Scratch, chat, sums};

#[test]
fn a_damaged_run_is_named_and_stands_in_for_no_other() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(2));
    scratch.chat_config("a", &server.url, "good", "").chat_config("b", &server.url, "weak", "");
    scratch.run("compare").exits(0);
    let report = scratch.json("run b --fresh", 0);
    let id = report["preflight"]["sides"][0]["run"].as_str().unwrap();
    scratch.write(&format!(".pi-eval/runs/{id}/run.json"), "{\n  \"name\": \"b");
    scratch.run("show").exits(0).says("good").says(&format!("{id} is damaged"));
    scratch.run("run @a").exits(0);
    for line in ["run @b", "run b"] {
        scratch.run(line).exits(2).says("run.json:2");
    }
    scratch.run("run b --fresh").exits(0);
    scratch.run("run @b").exits(0);
}

#[test]
fn a_report_replaces_no_config_suite_or_program() {
    let scratch = Scratch::with_sums(0);
    scratch
        .write("pi-eval.toml", "suite = 'suite.toml'")
        .write("suite.toml", "include = ['more.jsonl']");
    scratch.write("more.jsonl", &sums(1)).write("other.toml", "backend = 'openai'");
    scratch
        .write("app", "echo 2000")
        .write("lib.py", "pass")
        .write("prompts/system.md", "Be brief.");
    scratch
        .config("it", "backend = 'command'\ncommand = ['sh', '-u', 'app']\ninputs = ['prompts']");
    for file in ["pi-eval.toml", "more.jsonl", "other.toml", "app", "lib.py", "prompts/system.md"] {
        let before = scratch.read(file);
        scratch.run(&format!("run it -o text={file}")).exits(2).says("cannot write");
        assert_eq!(scratch.read(file), before);
    }
    for _ in 0..2 {
        scratch.run("run it -o r.txt -o r.md -o r.html -o r.xml -o text=r -o text=r.report -o github=r.gh").exits(0);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn recording_does_not_hold_the_replies_in_memory() {
    let server = chat::serve(|request| {
        let right = chat::Chat::right(request);
        chat::Chat { text: "x".repeat(200_000) + "\n" + &right.text, ..right }.stream()
    });
    let scratch = Scratch::with_sums(250);
    scratch.chat_config("it", &server.url, "m", "").run("run it --reps 1").exits(0);
    let peak_kb = |more: &[&str]| {
        let mut child =
            scratch.command(&[&["run", "it", "--reps", "1"], more].concat()).spawn().unwrap();
        let mut peak = 0;
        while child.try_wait().unwrap().is_none() {
            let status =
                std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
            let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
            peak = line.map_or(peak, |it| it.trim_end_matches("kB").trim().parse().unwrap());
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        peak
    };
    let (plain, recording): (u64, u64) = (peak_kb(&[]), peak_kb(&["--record", "tape"]));
    assert!(scratch.read("tape/it-r1.json").len() > 50_000_000);
    assert!(recording < plain + 25_000, "{plain} kB and {recording} kB");
}
