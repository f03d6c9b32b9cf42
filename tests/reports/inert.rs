//! Text from users and models stays text in every format.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::read::{csv_rows, html_tasks, jsonl_lines, junit_cases};
use crate::support::{Ran, Scratch, chat};

pub const HOSTILE: [&str; 20] = [
    "</script><script>window.hit=1</script>",
    "<img src=x onerror=hit=1>",
    "<!--<script>",
    "\u{1b}[31m\u{1b}]0;title\u{7}\u{9b}2J",
    "]]>\u{ffff}&amp;\"'",
    "a\0b\u{202e}c",
    "::error::boom",
    "x\r::error::boom\n::stop-commands::x",
    "x ##[error]boom",
    "@name #12 GH-3",
    "=cmd()",
    "+cmd();=cmd()",
    " -cmd()",
    "![i](http://127.0.0.1/i) www.x.test",
    "a | b `c` **d** ~~e~~ _f_",
    "$x$ [^1] \\",
    "# title",
    "1. item",
    "/close",
    "--- ",
];

/// Each hostile text is a task's id, prompt and category, and a wrong reply. `name` names that config.
pub fn project(name: &str) -> Scratch {
    let scratch = Scratch::with_sums(0);
    let task = |text| {
        let task = json!({"id": text, "prompt": text, "category": text, "grader": "exact", "scope": "full", "expected": "yes"});
        format!("{task}\n")
    };
    scratch.write("suite.jsonl", &HOSTILE.map(task).concat());
    let answers = |said: fn(&str) -> &str| {
        HOSTILE.iter().map(|text| (*text, said(text))).collect::<Value>().to_string()
    };
    scratch.write("right.json", &answers(|_| "yes")).write("wrong.json", &answers(|text| text));
    scratch.config(&json!(name).to_string(), "backend = 'recorded'\nanswers = ['right.json']");
    scratch.config("plain", "backend = 'recorded'\nanswers = ['wrong.json']");
    scratch
}

/// Comparisons under each hostile name, then the other kinds of result.
fn results(format: &str) -> Vec<Ran> {
    let compare = |name| project(name).run(&format!("compare --format {format}")).exits(0);
    let mut all = Vec::from(HOSTILE.map(compare));
    let scratch = project("a");
    all.push(scratch.run(&format!("run plain --format {format}")).exits(0));
    let faulty =
        |id| json!({"id": id, "prompt": id, "grader": "exact", "expected": "yes", "gold": id});
    scratch.write("faulty.json", &json!(HOSTILE.map(faulty)).to_string());
    all.push(scratch.run(&format!("compare --suite faulty.json --format {format}")).exits(3));
    all.push(
        scratch
            .run_with(
                &[
                    "compare",
                    "--format",
                    format,
                    "--reps",
                    &HOSTILE[3..9].concat().replace('\0', ""),
                ],
                "",
            )
            .exits(2),
    );
    for ran in &all {
        assert_harmless_in_a_log(&ran.stderr);
        if format != "github" {
            assert_harmless_in_a_log(&ran.stdout);
        }
    }
    all
}

#[track_caller]
fn assert_harmless_in_a_log(text: &str) {
    for line in text.split('\n') {
        assert!(!line.contains(|c: char| c.is_control() || c == '\u{202e}'), "{line:?}");
        assert!(!line.trim_start().starts_with("::") && !line.contains("##["), "{line:?}");
    }
}

#[test]
fn text() {
    assert!(results("text")[6].stdout.starts_with("\\::error::boom is better than plain"));
}

#[test]
fn json() {
    for (ran, name) in results("json").iter().zip(HOSTILE) {
        assert_eq!(ran.json()["a"]["name"], name);
    }
}

#[test]
fn jsonl() {
    for (ran, name) in results("jsonl").iter().zip(HOSTILE) {
        let lines = jsonl_lines(&ran.stdout);
        assert_eq!(lines[0]["config"], name);
        assert_eq!(
            Vec::from_iter(lines[HOSTILE.len()..].iter().map(|line| &line["reply"])),
            HOSTILE
        );
    }
}

#[test]
fn markdown() {
    for ran in results("markdown") {
        let (mut shown, mut bold) = (String::new(), 0);
        for event in
            Parser::new_ext(&ran.stdout, Options::all() - Options::ENABLE_SMART_PUNCTUATION)
        {
            match event {
                Event::Text(text) => shown += &text,
                Event::Start(Tag::Strong) => bold += 1,
                Event::Start(Tag::Heading { level, .. }) => assert_eq!(level as u8, 4),
                Event::Start(Tag::Paragraph) | Event::HardBreak => shown.push('\n'),
                Event::Start(Tag::Table(_) | Tag::TableHead | Tag::TableRow | Tag::TableCell) => {}
                Event::End(_) => shown.push(' '),
                other => panic!("{other:?} in\n{}", ran.stdout),
            }
        }
        assert_eq!(bold, 1, "{}", ran.stdout);
        for link in ["@name", "#12", "GH-3", "http://", "www."] {
            assert!(!shown.contains(link), "{link} in {shown}");
        }
        assert!(!ran.stdout.contains("\n/close"));
        assert!(ran.code != 0 || shown.contains(HOSTILE[14]), "{shown}");
    }
}

#[test]
fn junit() {
    let cases = Vec::from_iter(results("junit").iter().map(|ran| junit_cases(&ran.stdout)));
    assert_eq!(cases[0].len(), 1 + HOSTILE.len());
    assert_eq!(cases[0][1].0, HOSTILE[0]);
}

#[test]
fn csv() {
    let rows = Vec::from_iter(results("csv").iter().flat_map(|ran| csv_rows(&ran.stdout)));
    for cell in rows.iter().flat_map(|row| row.values()).flat_map(|cell| cell.split(';')) {
        assert!(!cell.trim_start().starts_with(['=', '+', '-', '@']), "{cell}");
    }
    assert!(rows.iter().any(|row| row["id"] == "'=cmd()"));
}

#[test]
fn a_negative_number_stays_a_number_in_csv() {
    let scratch = Scratch::with_sums(1);
    scratch.write("answers.json", r#"{"t0": "-12.5"}"#);
    let rows = csv_rows(&scratch.run("grade --answers answers.json --format csv").stdout);
    assert_eq!(rows[0]["extracted"], "-12.5");
}

#[test]
fn github() {
    for ran in results("github") {
        for line in ran.stdout.lines() {
            let ours = [
                "::notice title=pi-eval::",
                "::error title=pi-eval::",
                "::error file=faulty.json,",
            ];
            assert!(ours.iter().any(|start| line.starts_with(start)), "{line}");
            assert_harmless_in_a_log(&line[2..]);
        }
        assert!(ran.code == 3 || ran.stdout.lines().count() == 1);
    }
}

#[test]
fn html() {
    for ran in results("html") {
        let scripts = if ran.code == 0 { 2 } else { 0 };
        assert_eq!(ran.stdout.matches("<script").count(), scripts);
        assert_eq!(ran.stdout.matches("</script").count(), scripts);
        assert!(!ran.stdout.contains("<img") && !ran.stdout.contains("<!--"));
        assert!(ran.code != 0 || html_tasks(&ran.stdout)[0][3] == HOSTILE[0]);
    }
}

/// A ranking, a changed prompt, a history, a confusion matrix, a grader's settings and a transcript.
fn other_places(format: &str) -> Vec<Ran> {
    let (server, scratch) = (chat::models(), project(HOSTILE[1]));
    let all = HOSTILE.join("\n");
    let mut results = Vec::new();
    for (name, model, system) in
        [(HOSTILE[0], "good", all.clone()), (HOSTILE[8], "weak", all.replace("x", "y"))]
    {
        let system = json!(system).to_string().replace('\u{9b}', "");
        scratch.chat_config(
            &json!(name).to_string(),
            &server.url,
            model,
            &format!("system = {system}"),
        );
    }
    let task = |n: usize| {
        let prompt = format!("What is {} + 1000?", 1000 + n);
        json!({"id": HOSTILE[n], "prompt": prompt, "grader": "regex", "pattern": format!("{}|<img src=x>", 2000 + n)})
    };
    scratch.write("sums.json", &Value::from_iter((0..20).map(task)).to_string());
    let both = [
        "compare",
        HOSTILE[0],
        HOSTILE[8],
        "--suite",
        "sums.json",
        "--reps",
        "1",
        "--format",
        format,
    ];
    results.push(scratch.run_with(&both, ""));
    results.push(
        scratch
            .run(&format!("history --suite sums.json --format {format}"))
            .says("started to fail"),
    );
    results.push(scratch.run(&format!("compare --reps 1 --format {format}")).says("best of 4"));

    let task = |n: usize| json!({"id": format!("t{n}"), "prompt": format!("p{n}"), "grader": "exact", "expected": HOSTILE[n % 3]});
    scratch
        .write("labels.json", &Value::from_iter((0..9).map(task)).to_string())
        .write("a.json", r#"{"t0": "x"}"#);
    results.push(
        scratch
            .run(&format!("grade labels.json --answers a.json --format {format}"))
            .says("by label"),
    );

    let scratch = crate::replies::with_transcripts(&all);
    results.extend(
        ["show a t0", "compare --reps 1"]
            .map(|line| scratch.run(&format!("{line} --format {format}"))),
    );
    results
}

#[test]
fn text_stays_text_in_every_other_place() {
    for ran in other_places("text") {
        assert_harmless_in_a_log(&ran.stdout);
    }
    for ran in other_places("markdown") {
        assert_harmless_in_a_log(&ran.stdout);
        for event in Parser::new_ext(&ran.stdout, Options::all()) {
            let is_markup = matches!(
                event,
                Event::Html(_)
                    | Event::InlineHtml(_)
                    | Event::Code(_)
                    | Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::List(_))
            );
            assert!(!is_markup, "{event:?} in\n{}", ran.stdout);
        }
    }
    for ran in other_places("html") {
        assert_harmless_in_a_log(&ran.stdout);
        let scripts = 2 * usize::from(ran.stdout.contains("id=\"tasks\""));
        assert_eq!(
            [ran.stdout.matches("<script").count(), ran.stdout.matches("</script").count()],
            [scripts; 2]
        );
        assert!(!ran.stdout.contains("<img") && !ran.stdout.contains("<!--"));
    }
}
