//! Bad input gets the file, the place and the remedy.

use crate::support::Scratch;

#[test]
fn a_bad_config_names_its_file_and_line() {
    let api = "backend = 'openai'\nmodel = 'm'\n";
    for (text, line, says) in [
        (format!("{api}thinkng = 'high'"), 3, "did you mean `thinking`?"),
        (format!("{api}thinking = 'lots'"), 3, "xhigh"),
        (format!("{api}temperature = 'hot'"), 3, "hot"),
        (format!("{api}temperature = -1"), 3, "out of range"),
        (format!("{api}base_url = 'localhost:8080'"), 3, "in full"),
        (format!("{api}template = 'Answer.'"), 3, "{prompt}"),
        (format!("{api}price = {{ input = 'cheap', output = 1 }}"), 3, "USD per million"),
        (format!("{api}answers = ['r1.json']"), 3, "does not use `answers`"),
        (format!("{api}extra_body = {{ model = 'other' }}"), 3, "`model`"),
        (format!("{api}timeout = 0"), 3, "seconds"),
        (format!("{api}system = unquoted"), 3, "quotes"),
        ("model = 'm'".to_owned(), 1, "`backend` is missing"),
        ("backend = 'openai'".to_owned(), 1, "needs `model`"),
        ("backend = 'opnai'".to_owned(), 1, "openai"),
        ("backend = 'command'\ncommand = []".to_owned(), 2, "needs `command`"),
        ("backend = 'recorded'\nanswers = ['gone.json']".to_owned(), 2, "gone.json"),
    ] {
        let scratch = Scratch::with_sums(1);
        scratch
            .write("it.toml", &text)
            .run("run it.toml --dry-run")
            .exits(2)
            .says(&format!("it.toml:{line}:"))
            .says(says);
    }
}

#[test]
fn a_key_written_in_a_config_is_not_printed() {
    for line in [
        "api_key = 'sk-live-1234'",
        "api_key_env = 'sk-live-1234'",
        "base_url = 'http://me:sk-live-1234@127.0.0.1/v1'",
    ] {
        let scratch = Scratch::with_sums(1);
        scratch.config("it", &format!("backend = 'openai'\nmodel = 'm'\n{line}"));
        let ran = scratch.run("run it --dry-run --format json").exits(2).says("api_key_env");
        assert!(!format!("{ran:?}").contains("sk-live"), "{ran:?}");
    }
}

#[test]
fn a_bad_project_file_names_its_line() {
    let scratch = Scratch::with_sums(1);
    scratch
        .config("it", "backend = 'openai'\nmodle = 'm'\nsede = 1")
        .run("compare")
        .matches("bad_project");
    scratch.run("validate suite.jsonl").exits(0);
}

#[test]
fn a_malformed_or_empty_suite_is_an_error() {
    let scratch = Scratch::new();
    scratch
        .write("broken.jsonl", &format!("{}{{\"id\": \n", crate::support::sums(1)))
        .write("empty.jsonl", "");
    let report = scratch.json("validate broken.jsonl", 2);
    assert_eq!(
        (report["problems"][0]["file"].as_str(), report["problems"][0]["line"].as_u64()),
        (Some("broken.jsonl"), Some(2))
    );
    scratch.run("validate empty.jsonl").exits(2);
    scratch.run("validate absent.toml").exits(2).says("absent.toml");
    scratch.run("compare").exits(2).says("pi-eval init");
}

#[test]
fn bad_usage_exits_2_and_is_json_on_request() {
    let scratch = Scratch::with_sums(1);
    scratch.recorded("baseline", &["1"]);
    for line in
        ["compare --reps 0", "compare --nonsense", "compare baseline", "run baseline --budget free"]
    {
        assert_eq!(scratch.json(line, 2)["status"], "bad_input", "{line}");
    }
    scratch.run("run basline").exits(2).says("did you mean `baseline`?");
    scratch.run("--help").matches("help");
}

#[test]
fn a_report_replaces_an_earlier_report_and_no_other_data() {
    let scratch = Scratch::with_sums(1);
    scratch
        .write("it.json", r#"{"t0": "2000"}"#)
        .write("it.toml", "backend = 'recorded'\nanswers = ['it.json']");
    scratch.run("run it.toml -o it.json").exits(2).says("also reads it");
    scratch
        .write("other.json", "{}")
        .run("run it.toml -o other.json")
        .exits(2)
        .says("other than a report");
    for (config, code) in [("it.toml", 0), ("absent.toml", 2), ("it.toml", 0)] {
        scratch.run(&format!("run {config} -o report.json -o report.csv")).exits(code);
    }
}

#[test]
fn a_column_of_keys_is_not_graded_as_the_reply() {
    let scratch = Scratch::with_sums(1);
    for (heading, code) in
        [("generated_text", 1), ("LLM Response", 2), ("pred", 2), ("output_tokens", 0)]
    {
        scratch.write("a.csv", &format!("id,answer,{heading}\nt0,2000,7\n"));
        assert_eq!(scratch.run("grade --answers a.csv").code, code, "{heading}");
    }
    scratch
        .write("a.csv", "id,reply,finish_reason\nt0,1000 plus,length\n")
        .run("grade --answers a.csv")
        .exits(4);
}

#[test]
fn the_project_is_found_from_a_folder_below_it() {
    let scratch = Scratch::with_sums(2);
    scratch.recorded("it", &["11"]).write("deep/down/file", "");
    let status = scratch.command(&["run", "it"]).current_dir(scratch.path("deep/down")).status();
    assert!(status.unwrap().success());
}
