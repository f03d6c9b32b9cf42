//! The same input gives the same bytes, whatever the number of threads.

use crate::support::{Scratch, chat, sums};

const TASKS: usize = 2_400;
const FORMATS: [&str; 7] = ["text", "json", "markdown", "junit", "html", "csv", "github"];

#[track_caller]
fn assert_alike(scratch: &Scratch, line: &str, code: i32) {
    let [one, many] = ["1", "7"].map(|threads| {
        let mut command = scratch.command(&Vec::from_iter(line.split(' ')));
        command.env("RAYON_NUM_THREADS", threads).output().unwrap()
    });
    assert_eq!(one.status.code(), Some(code), "{line}: {}", String::from_utf8_lossy(&one.stderr));
    assert!(one == many, "{line}");
}

fn recordings() -> Scratch {
    let scratch = Scratch::with_sums(TASKS);
    let marks = |pattern: &str| pattern.repeat(TASKS / pattern.len());
    scratch.recorded("a", &[&marks("111111111110"), &marks("111111111?10")]);
    scratch.recorded("b", &[&marks("10"), &marks("10?0")]);
    scratch
}

#[test]
fn every_format_of_a_comparison() {
    let scratch = recordings();
    for format in FORMATS {
        assert_alike(&scratch, &format!("compare --format {format}"), 0);
    }
}

#[test]
fn every_command_and_rule() {
    let scratch = recordings();
    for (line, code) in [
        ("validate", 0),
        ("grade --answers a-r2.json", 1),
        ("run b", 0),
        ("noise a", 0),
        ("audit", 0),
        ("plan", 0),
        ("preflight", 0),
        ("compare --rule rate --margin 0.02", 0),
        ("compare --rule permutation", 0),
        ("compare --frugal --stop-early", 0),
    ] {
        assert_alike(&scratch, &format!("{line} --format json"), code);
    }
}

#[test]
fn stored_replies() {
    let (scratch, server) = (Scratch::with_sums(600), chat::models());
    for model in ["good", "weak"] {
        scratch.chat_config(model, &server.url, model, "price = { input = 1, output = 3 }");
    }
    scratch.run("compare --reps 2").exits(0);
    for line in ["compare --reps 2", "run weak --reps 2", "audit", "show", "show weak"] {
        assert_alike(&scratch, &format!("{line} --format json"), 0);
    }
}

#[test]
fn problems_in_many_files_and_lines() {
    let scratch = Scratch::new();
    let wrong_gold = sums(TASKS).replace(r#"7?""#, r#"7?", "gold": "1""#);
    scratch.write("one.jsonl", &wrong_gold).write("typo.jsonl", &wrong_gold.replace("gold", "gol"));
    for (index, lines) in Vec::from_iter(wrong_gold.lines()).chunks(20).enumerate() {
        scratch.write(&format!("many/{index}.jsonl"), &lines.join("\n"));
    }
    assert_alike(&scratch, "validate one.jsonl --format json", 1);
    assert_alike(&scratch, "validate many --format json", 1);
    assert_alike(&scratch, "validate typo.jsonl --format json", 2);
}
